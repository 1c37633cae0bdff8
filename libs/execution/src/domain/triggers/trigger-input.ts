import type { AgentDefinition } from '#contract/agents';
import { isObject, JsonObject, parseSentJson, parseOrRefuse, RunledgerError, utf8Text } from '#kernel';
import type { TriggerDefinition } from '../../contract/index.js';

type Terms = Pick<TriggerDefinition, 'type' | 'input' | 'bodyVariable'>;
type Agent = Pick<AgentDefinition, 'inputVariables'> | undefined;

/** Senders add fields as they please, so those that an agent has no variable for are passed over. */
export function inputOfDelivery({ input, bodyVariable }: Terms, agent: Agent, body: Uint8Array): JsonObject {
  const text = utf8Text(body, 'The body');
  if (bodyVariable !== null) return { [bodyVariable]: text, ...input };
  const fields = text.trim() ? parseSentJson(text, 'The body') : {};
  if (!isObject(fields))
    throw new RunledgerError('malformed', 'The body must be a JSON object, as the trigger has no bodyVariable');
  const wanted = Object.entries(fields).filter(([name]) => agent?.inputVariables.includes(name) ?? true);
  return { ...parseOrRefuse(JsonObject, Object.fromEntries(wanted)), ...input };
}

/** The variables that its runs can have, for checking a trigger as it is stored. */
export function sampleInput({ type, input, bodyVariable }: Terms, agent: Agent): JsonObject {
  const delivered = type === 'cron' ? [] : bodyVariable === null ? (agent?.inputVariables ?? []) : [bodyVariable];
  return { ...Object.fromEntries(delivered.map((name) => [name, ''])), ...input };
}
