import { z } from 'zod';
import { Code, defineEvent, defineOperation, Deleted, PageRequest, pageSchema, Timestamp } from '#kernel';
import { RunStatus } from './runs.js';

const ChatFields = z.object({ agent: z.string().nullable(), workflow: z.string() });

export const Chat = ChatFields.extend({
  id: z.string(),
  title: z.string().nullable().describe('How its first message begins. Null without one, or when that is gone'),
  createdAt: Timestamp,
}).meta({ id: 'Chat' });
export type Chat = z.infer<typeof Chat>;

export const ChatTurn = z
  .object({
    run: z.string(),
    status: RunStatus,
    input: z.string().nullable().describe("The user's message. Null when the run's texts are gone"),
    output: z.string().nullable().describe('The answer. Null also unless the run has completed'),
    createdAt: Timestamp,
  })
  .meta({ id: 'ChatTurn' });
export type ChatTurn = z.infer<typeof ChatTurn>;

const ByChatId = z.strictObject({ id: z.string() });

export const createChat = defineOperation({
  name: 'createChat',
  kind: 'command',
  summary: 'Begin a chat with an agent or a workflow. It is private to the caller',
  permission: 'chats:write',
  http: { method: 'POST', path: '/v1/chats' },
  input: z
    .strictObject({ agent: Code.optional(), workflow: Code.optional() })
    .refine(
      ({ agent, workflow }) => (agent === undefined) !== (workflow === undefined),
      'Give either agent or workflow',
    ),
  output: Chat,
});

export const listChats = defineOperation({
  name: 'chats',
  kind: 'query',
  summary: "List the caller's chats, newest first",
  permission: 'chats:read',
  http: { method: 'GET', path: '/v1/chats' },
  input: PageRequest.extend({ after: z.uuid().optional(), agent: Code.optional() }),
  output: pageSchema(Chat),
});

export const getChat = defineOperation({
  name: 'chat',
  kind: 'query',
  summary: "Read one of the caller's chats",
  permission: 'chats:read',
  http: { method: 'GET', path: '/v1/chats/{id}' },
  input: ByChatId,
  output: Chat,
});

export const deleteChat = defineOperation({
  name: 'deleteChat',
  kind: 'command',
  summary: 'Delete a chat. Its runs stay',
  permission: 'chats:write',
  http: { method: 'DELETE', path: '/v1/chats/{id}' },
  input: ByChatId,
  output: Deleted,
});

export const listChatTurns = defineOperation({
  name: 'chatMessages',
  kind: 'query',
  summary: "List a chat's turns, oldest first",
  permission: 'chats:read',
  http: { method: 'GET', path: '/v1/chats/{id}/messages' },
  input: PageRequest.extend(ByChatId.shape).extend({
    after: z
      .string()
      .regex(/^\d{1,9}$/, 'must be the `next` of the page before')
      .optional(),
  }),
  output: pageSchema(ChatTurn),
});

export const CHAT_STREAM = 'chat/';
/** Its actor is the chat's user. The turns are events of their runs. */
export const ChatCreated = defineEvent({ type: 'ChatCreated', data: ChatFields });
export const ChatDeleted = defineEvent({ type: 'ChatDeleted', data: z.object({}) });
