import { z } from 'zod';
import type { AgentDefinition } from '#contract/agents';
import { Code, invalid, JsonObject, LIMITS, type RunledgerError } from '#kernel';
import { messageVariableOf } from '../../contract/index.js';
import type { RunStarted } from '../../domain/events.js';

const Message = z.object({
  role: z.enum(
    ['system', 'developer', 'user', 'assistant'],
    'must be system, developer, user or assistant: an agent calls its own tools',
  ),
  content: z
    .union(
      [z.string(), z.array(z.object({ text: z.string() }))],
      'must be text: an agent takes no images, sound or files',
    )
    .nullish()
    .transform((content) => (Array.isArray(content) ? content.map(({ text }) => text).join('\n') : (content ?? ''))),
});

/** What tunes a model is the workflow's to set, and is passed over. What promises a reply that cannot be given is refused. */
export const CompletionRequest = z.object({
  model: Code,
  messages: z
    .array(z.unknown())
    .max(LIMITS.givenMessages)
    .pipe(z.array(Message).refine((all) => all.at(-1)?.role === 'user', "the last must be the user's")),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, 'an agent gives one answer').nullish(),
  tool_choice: z.enum(['auto', 'none'], "an agent never calls the client's tools").nullish(),
  response_format: z.object({ type: z.literal('text', "the agent's workflow decides the format") }).nullish(),
  input: JsonObject.nullish(),
});
export type CompletionRequest = z.output<typeof CompletionRequest>;

const refusal = (field: string, message: string): RunledgerError =>
  invalid([{ code: 'invalid-field', field, message }]);

export function inputOf({ model, messages, input }: CompletionRequest, agent: AgentDefinition | undefined): JsonObject {
  const names = agent?.inputVariables ?? [];
  const first = messageVariableOf(names);
  if (first === undefined) throw refusal('model', `The agent "${model}" has no input variable for a message`);
  if (input && Object.hasOwn(input, first))
    throw refusal('input', `The variable "${first}" takes the last message, and cannot be given in "input"`);
  const lacking = names.filter((name) => name !== first && !Object.hasOwn(input ?? {}, name));
  if (lacking.length > 0) {
    const example = JSON.stringify(Object.fromEntries(lacking.map((name) => [name, '...'])));
    throw refusal(
      'input',
      `The agent "${model}" takes more than a message: add "input": ${example} to the request's body`,
    );
  }
  return { [first]: messages.at(-1)?.content ?? '', ...input };
}

/** Only the workflow speaks as the system, so a caller's instructions count as the user's. */
export function historyOf({ messages }: CompletionRequest): RunStarted['data']['history'] {
  const earlier = messages.slice(0, -1).filter(({ content }) => content !== '');
  if (earlier.length === 0) return undefined;
  return earlier.map(({ role, content }) => ({ role: role === 'assistant' ? role : 'user', content }));
}
