import type { Json } from '#kernel';
import type { Message } from '../events.js';
import type { StepContext } from '../nodes/executor.js';
import { resolve } from '../state.js';
import { join, type Part } from '../text.js';
import { listOf, literal, objectOf, referenced, type Made } from '../values.js';
import { givenMessages } from './given-messages.js';
import { answerText, isTurn, type Answer, type Reply } from './loop.js';
import { tallyOf, todosOf } from './tally.js';

export const textOf = ({ seq, data }: Reply): Made => referenced({ value: data.text, ref: { seq, path: ['text'] } });

function shaped(
  role: string,
  content: Made,
  toolCallId?: string,
  calls?: { id: string; name: string; arguments: Made }[],
): Made {
  const callOf = ({ id, name, arguments: given }: NonNullable<typeof calls>[number]): Made =>
    objectOf([
      ['id', literal(id)],
      ['type', literal('function')],
      [
        'function',
        objectOf([
          ['name', literal(name)],
          ['arguments', given],
        ]),
      ],
    ]);
  return objectOf([
    ['role', literal(role)],
    ['content', content],
    ['tool_call_id', toolCallId === undefined ? undefined : literal(toolCallId)],
    ['tool_calls', calls && listOf(calls.map(callOf))],
  ]);
}

/** The whole conversation, whatever was left out for the model: without the system prompt and the chat's history. */
function messagesOf({ state, step }: StepContext, last: Reply): Made {
  const text = (parts: Part[]): Made => {
    const value = join(parts, (ref) => resolve(state, step, ref));
    return parts.every((part) => typeof part === 'string') ? literal(value) : { value, stored: { text: parts } };
  };
  const given = ({ role, content, toolCallId, toolCalls }: Message<Part[]>): Made =>
    shaped(
      role,
      text(content),
      toolCallId,
      toolCalls?.map((call) => ({ ...call, arguments: literal(call.arguments) })),
    );

  const turns: { reply: Reply; answers: Answer[] }[] = [];
  for (const result of step.results.filter(({ seq }) => seq <= last.seq)) {
    if (isTurn(result)) turns.push({ reply: result, answers: [] });
    const answers = turns.at(-1)?.answers;
    if (answers && result.type === 'ToolAnswered' && result.call !== undefined) answers[result.call] = result;
  }
  const own = turns.flatMap(({ reply, answers }) => {
    const calls = reply.data.toolCalls?.map((call, index) => ({
      ...call,
      arguments: referenced({
        value: call.arguments,
        ref: { seq: reply.seq, path: ['toolCalls', index, 'arguments'] },
      }),
    }));
    return [
      shaped('assistant', textOf(reply), undefined, calls),
      ...answers.map((answer, index) => shaped('tool', text(answerText(answer).parts), calls?.[index]?.id)),
    ];
  });
  return listOf([...givenMessages(step).map(given), ...own]);
}

export function agentOutput(
  context: StepContext,
  reply: Reply,
  chat: string | undefined,
  structured: Made | undefined,
): Made {
  const { graph, step } = context;
  const { sources, usage, modelCalls, called } = tallyOf(step);
  const subagents = called.filter((id) => graph.node(id).type === 'subagent').length;
  const todos = todosOf(graph, step);
  const metadata = {
    model_calls_made: modelCalls,
    tool_calls_made: called.length - subagents,
    subagent_calls_made: subagents,
    total_input_tokens: usage.inputTokens,
    total_output_tokens: usage.outputTokens,
  };
  return objectOf([
    ['messages', messagesOf(context, reply)],
    ['content', textOf(reply)],
    ['sources', literal(JSON.parse(JSON.stringify(sources.toSorted((a, b) => b.score - a.score))) as Json)],
    ['session_id', literal(chat ?? null)],
    ['todos', todos ? referenced(todos) : literal([])],
    ['metadata', literal(metadata)],
    ['structured_response', structured],
  ]);
}
