// What spans hold with RUNLEDGER_TRACE_CONTENT. It is taken from what the ledger records, which has no credentials.
import type { Message, ModelReply } from '../../domain/events.js';

/** Characters of one text, and messages of one request. A collector refuses a whole batch that is too large. */
const TEXT_LENGTH = 4000;
const LAST_MESSAGES = 20;

export const clip = (text: string): string =>
  text.length > TEXT_LENGTH ? `${text.slice(0, TEXT_LENGTH).replace(/[\ud800-\udbff]$/, '')}…` : text;

export const clipped = (value: unknown): string => clip(JSON.stringify(value));

function partsOf({ role, content, toolCalls = [], toolCallId }: Message<string>): object[] {
  if (role === 'tool') return [{ type: 'tool_call_response', id: toolCallId, response: clip(content) }];
  return [
    ...(content ? [{ type: 'text', content: clip(content) }] : []),
    ...toolCalls.map((call) => ({ type: 'tool_call', id: call.id, name: call.name, arguments: clip(call.arguments) })),
  ];
}

export const inputMessages = (messages: Message<string>[]): string =>
  JSON.stringify(messages.slice(-LAST_MESSAGES).map((message) => ({ role: message.role, parts: partsOf(message) })));

export function outputMessages({ text: content, toolCalls, finishReason }: ModelReply): string {
  const role = 'assistant';
  return JSON.stringify([{ role, parts: partsOf({ role, content, toolCalls }), finish_reason: finishReason }]);
}
