import { z } from 'zod';
import { Code, Codes, defineOperation, JsonObject, LIMITS, PageRequest, pageSchema, Roles, Timestamp } from '#kernel';
import { Source } from './runs.js';

export const Choice = z
  .object({ name: z.string(), label: z.string().optional(), default: z.boolean() })
  .meta({ id: 'TaskChoice' });
export type Choice = z.infer<typeof Choice>;

const Signed = z.object({
  user: z.string().describe("The user's code at the time"),
  userId: z.string(),
  at: Timestamp,
});

export const TaskView = z
  .object({
    id: z.string(),
    run: z.string(),
    node: z.string(),
    label: z.string().optional(),
    status: z.enum(['open', 'completed', 'cancelled']),
    workflow: z.string(),
    agent: z.string().nullable(),
    initiator: z.string().describe("The code of the run's user"),
    instructions: z.string().optional(),
    transitions: z.array(z.string()),
    choices: z.array(Choice).describe('The transitions, with their labels and the default'),
    variables: JsonObject.describe('As they were when the task was opened'),
    changedVariables: z.array(z.string()).describe("In a fork and its child runs: those that the run's user changed"),
    outputVariables: z.array(z.string()).describe('All that the assignee may set'),
    sources: z.array(Source).describe("Those of the run's sources that the caller may read"),
    assignees: z
      .object({ roles: z.array(z.string()), users: z.array(z.string()), excludeInitiator: z.boolean() })
      .meta({ id: 'TaskAssignees' }),
    claimedBy: z.string().nullable(),
    comments: z.array(Signed.extend({ text: z.string() }).meta({ id: 'TaskComment' })),
    decision: Signed.extend({ transition: z.string(), variables: JsonObject }).meta({ id: 'TaskDecision' }).optional(),
    createdAt: Timestamp,
    dueAt: Timestamp.nullable().describe('When its first timer fires'),
  })
  .meta({ id: 'Task' });
export type TaskView = z.infer<typeof TaskView>;

export const ByTaskId = z.strictObject({ id: z.string() });
export type ByTaskId = z.infer<typeof ByTaskId>;

const Comment = z.string().max(LIMITS.noteLength);
const changing = { kind: 'command', permission: 'tasks:write', output: TaskView } as const;

export const listTasks = defineOperation({
  name: 'tasks',
  kind: 'query',
  summary: "List the caller's open tasks, those of the oldest runs first",
  permission: 'tasks:read',
  http: { method: 'GET', path: '/v1/tasks' },
  input: PageRequest.extend({
    run: z.uuid().optional(),
    all: z.boolean().default(false).describe("Everyone's, for an admin or auditor"),
  }),
  output: pageSchema(TaskView),
});

export const getTask = defineOperation({
  name: 'task',
  kind: 'query',
  summary: 'Read a task, open or not',
  permission: 'tasks:read',
  http: { method: 'GET', path: '/v1/tasks/{id}' },
  input: ByTaskId,
  output: TaskView,
});

export const completeTask = defineOperation({
  ...changing,
  name: 'completeTask',
  summary: 'Decide a task, and let its run go on',
  http: { method: 'POST', path: '/v1/tasks/{id}/complete' },
  input: ByTaskId.extend({
    transition: z.string().max(LIMITS.nameLength).optional().describe("By default the task's default"),
    comment: Comment.optional(),
    variables: JsonObject.default({}),
  }),
});

export const claimTask = defineOperation({
  ...changing,
  name: 'claimTask',
  summary: "Take a task out of the other assignees' inboxes",
  http: { method: 'POST', path: '/v1/tasks/{id}/claim' },
  input: ByTaskId,
});

export const releaseTask = defineOperation({
  ...changing,
  name: 'releaseTask',
  summary: 'Give a claimed task back to all its assignees',
  http: { method: 'POST', path: '/v1/tasks/{id}/release' },
  input: ByTaskId,
});

export const reassignTask = defineOperation({
  ...changing,
  name: 'reassignTask',
  summary: 'Give a task to others, as its assignee or an admin',
  http: { method: 'POST', path: '/v1/tasks/{id}/reassign' },
  input: ByTaskId.extend({ roles: Roles.default([]), users: Codes.default([]), comment: Comment.optional() }),
});

export const commentOnTask = defineOperation({
  ...changing,
  name: 'commentOnTask',
  summary: 'Add a comment to an open task',
  http: { method: 'POST', path: '/v1/tasks/{id}/comments' },
  input: ByTaskId.extend({ text: Comment.regex(/\S/, 'must not be empty') }),
});

export const Notification = z
  .object({
    id: z.string(),
    at: Timestamp,
    subject: z.string(),
    text: z.string().describe('Plain text'),
    run: z.string(),
    node: Code,
    task: z.string().nullable().describe('The task that it is about'),
  })
  .meta({ id: 'Notification' });
export type Notification = z.infer<typeof Notification>;

export const listNotifications = defineOperation({
  name: 'notifications',
  kind: 'query',
  summary: "List the notifications to the caller and to the caller's roles, newest first",
  permission: 'tasks:read',
  http: { method: 'GET', path: '/v1/notifications' },
  input: PageRequest,
  output: pageSchema(Notification),
});
