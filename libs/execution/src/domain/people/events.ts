// The events of tasks and actions. Like all of a run's, they are stored for ever.
import type { Channel, ContentStatus, Moment } from '#contract/workflows';
import type { JsonObject } from '#kernel';
import type { Choice, Source } from '../../contract/index.js';
import type { Part, Ref } from '../text.js';

/** Whoever has one of the roles at the moment of asking, and the users, by id. Never the excluded one. */
export interface Audience {
  roles: string[];
  users: string[];
  excluded?: string;
}

/** What an action follows on: a moment of its node, or the timer at this place in the node's list. */
export type Cue = Moment | number;

type Decided<Type, Facts, Data = undefined> = {
  type: Type;
  actor?: undefined;
  node: string;
  step: number;
  facts: Pick<Facts, keyof Facts>;
} & (Data extends undefined ? { data?: undefined } : { data: Data });

export type TaskOpened = Decided<
  'TaskOpened',
  Audience,
  {
    label?: string;
    choices: Choice[];
    instructions?: Part[];
    variables: { name: string; from: Ref }[];
    outputVariables: string[];
    /** Assignees whom the workflow names and the tenant lacked when the run started. */
    unknownUsers?: string[];
  }
>;

export type NotificationIssued = Decided<
  'NotificationIssued',
  Audience & { on: Cue; channels: Channel[]; ofTask?: true },
  { subject: string; text: string; addresses?: string[] }
>;

export type PeopleDecision =
  | TaskOpened
  | NotificationIssued
  | Decided<'StatusChanged', { on: Cue; contentStatus: ContentStatus }>
  | Decided<'TaskEscalated', Audience & { on: Cue }>
  | Decided<'TimerSet', { on: number; delayMs: number }>;

/** What a person asks of a task. */
export type TaskRequest =
  | { type: 'TaskShown'; facts?: undefined; data: { sources: Source[] } }
  | { type: 'TaskClaimed' | 'TaskReleased'; facts?: undefined; data?: { comment?: undefined } }
  | { type: 'TaskCommented'; facts?: undefined; data: { comment: string } }
  | { type: 'TaskReassigned'; facts: Omit<Audience, 'excluded'>; data: { comment?: string } }
  | {
      type: 'TaskCompleted';
      facts: { transition: string };
      data: { comment?: string; variables: JsonObject; sources: Source[] };
    };

interface Signed {
  actor: string;
  node: string;
  step: number;
  /** The roles that the actor had. By `request` the one who asked finds out whether it was taken. */
  facts: { actorRoles: string[]; request: string };
  data: { user: string; userName: string };
}

type SignedEach<R> = R extends TaskRequest
  ? Pick<R, 'type'> &
      Omit<Signed, 'facts' | 'data'> & {
        [Part in 'facts' | 'data']: Signed[Part] & (R[Part] extends undefined ? unknown : NonNullable<R[Part]>);
      }
  : never;

export type TaskInput = SignedEach<TaskRequest>;
export type TaskCompleted = Extract<TaskInput, { type: 'TaskCompleted' }>;
