// Whom a workflow asks and tells, as a plan holds it.
import { z } from 'zod';
import { Codes, LIMITS, Roles } from '#kernel';

const People = z.strictObject({
  roles: Roles.default([]),
  users: Codes.default([]).describe('By code, or else by mail address'),
  initiator: z.boolean().default(false).describe("The run's user"),
});
export type People = z.output<typeof People>;

export const Assignees = People.extend({
  excludeInitiator: z.boolean().default(false).describe("Bars the run's user, whatever their roles"),
});
export type Assignees = z.output<typeof Assignees>;

export const Recipients = People.extend({
  assignees: z.boolean().default(false).describe('Those of the task, or the one who has claimed it'),
  addresses: z.array(z.email().max(320)).max(LIMITS.listLength).default([]),
});
export type Recipients = z.output<typeof Recipients>;

/** In the order of Liferay's status codes. */
export const CONTENT_STATUSES = [
  'approved',
  'pending',
  'draft',
  'expired',
  'denied',
  'inactive',
  'incomplete',
  'scheduled',
  'in-trash',
] as const;
export const ContentStatus = z.enum(CONTENT_STATUSES);
export type ContentStatus = z.infer<typeof ContentStatus>;

export const Channel = z.enum(['inbox', 'email']);
export type Channel = z.infer<typeof Channel>;

/** A notification's text: the author's words, a variable, or a choice on whether a variable has content. */
export type TemplatePart = string | { name: string } | { ifSet: string; yes: TemplatePart[]; no: TemplatePart[] };

export interface Notice {
  subject: TemplatePart[];
  text: TemplatePart[];
  to: Recipients;
  channels: Channel[];
}

export type Deed = { status: ContentStatus } | { notify: Notice } | { reassign: People };

export const Moment = z.enum(['entry', 'exit', 'assignment']);
export type Moment = z.infer<typeof Moment>;

export type Action = Deed & { on: Moment };

export interface Timer {
  afterMs: number;
  everyMs?: number;
  actions: Deed[];
}

// The same as a builder writes them.

const described = {
  name: z.string().max(LIMITS.titleLength).optional(),
  description: z.string().optional(),
  liferay: z.unknown().optional().describe('What an import keeps for export'),
};

export const WrittenDeed = z.strictObject({
  ...described,
  status: ContentStatus.optional().describe("Becomes the run's contentStatus"),
  reassign: People.optional().describe('In a timer'),
  notify: z.string().max(LIMITS.noteLength).optional().describe("A notification's template"),
  subject: z.string().max(LIMITS.titleLength).optional(),
  language: z.enum(['text', 'freemarker', 'velocity']).default('text'),
  to: Recipients.optional().describe("By default a task's assignees, and elsewhere the initiator"),
  channels: z.array(Channel).min(1).default(['inbox', 'email']),
});
export type WrittenDeed = z.output<typeof WrittenDeed>;

export const WrittenAction = WrittenDeed.extend({ on: Moment.default('entry') });

const Duration = z.union([z.number(), z.string()], 'must be milliseconds, or like "2 days"');

export const WrittenTimer = z.strictObject({
  ...described,
  after: Duration.describe('From the opening of the task: milliseconds, or like "2 days"'),
  every: Duration.optional(),
  actions: z.array(WrittenDeed).max(LIMITS.listLength).default([]),
});
