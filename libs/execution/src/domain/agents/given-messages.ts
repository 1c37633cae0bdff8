import { z } from 'zod';
import { findingsOf } from '#kernel';
import type { Message } from '../events.js';
import { NodeFailure } from '../nodes/executor.js';
import { argumentOf, badParam } from '../params.js';
import type { Step } from '../state.js';
import { Composition, type Part, type Sourced } from '../text.js';
import { itemsOf, partOf, partsOf } from '../values.js';

const ROLES = {
  system: 'system',
  developer: 'system',
  user: 'user',
  human: 'user',
  assistant: 'assistant',
  ai: 'assistant',
  tool: 'tool',
} as const;

/** In OpenAI's shape, which is also that of a deep agent's `messages`, so that one can be given the output of another. */
const Given = z.object({
  role: z.enum(Object.keys(ROLES) as (keyof typeof ROLES)[]),
  content: z.union([z.string(), z.array(z.object({ text: z.string() }))], 'must be text').nullish(),
  tool_call_id: z.string().optional(),
  tool_calls: z
    .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
    .nullish(),
});

function messageOf(item: Sourced, index: number): Message<Part[]> {
  const { data, error } = Given.safeParse(item.value);
  if (error) {
    const field = findingsOf(error)[0]?.field;
    throw badParam(`messages[${index}]`, `{role, content} with text${field ? `; its "${field}" does not fit` : ''}`);
  }
  const content = partOf(item, 'content');
  const pieces =
    !content || content.value === null
      ? []
      : Array.isArray(content.value)
        ? itemsOf(content).flatMap((each) => partOf(each, 'text') ?? [])
        : [content];
  return {
    role: ROLES[data.role],
    content: pieces.reduce((text, piece, place) => text.literal(place > 0 ? '\n' : '').quote(piece), new Composition())
      .parts,
    toolCallId: data.tool_call_id,
    toolCalls: data.tool_calls?.length ? data.tool_calls.map(({ id, function: call }) => ({ id, ...call })) : undefined,
  };
}

/** `messages`, and then `user_prompt`. */
export function givenMessages(step: Step): Message<Part[]>[] {
  const [messages, prompt] = [argumentOf(step, 'messages'), argumentOf(step, 'user_prompt')];
  const asUser = (text: Sourced): Message<Part[]> => ({ role: 'user', content: partsOf(text) });
  if (!messages && !prompt) throw new NodeFailure('invalid-param', 'It has neither "messages" nor a "user_prompt"');
  if (messages && typeof messages.value !== 'string' && !Array.isArray(messages.value))
    throw badParam('messages', 'a list of {role, content}');
  const earlier = !messages
    ? []
    : Array.isArray(messages.value)
      ? itemsOf(messages).map(messageOf)
      : [asUser(messages)];
  return prompt ? [...earlier, asUser(prompt)] : earlier;
}
