import type { JsonObject } from '#kernel';
import { agentOutput, textOf } from '../agents/agent-output.js';
import { givenMessages } from '../agents/given-messages.js';
import { continuing, converse, isTurn, type Reply } from '../agents/loop.js';
import { modelOf, mostSubagents, mostTurns, schemaOf, streams } from '../agents/settings.js';
import type { Message, ModelRequest, Request } from '../events.js';
import { argumentOf, textArgument } from '../params.js';
import { chatSeenBy, resultOf } from '../state.js';
import type { Part } from '../text.js';
import { partsOf, referenced } from '../values.js';
import { givenHistory, historyOf } from './consultation.js';
import { giving, NodeFailure, type Executor, type Move, type StepContext } from './executor.js';

type Context = StepContext<'deep-agent' | 'subagent'>;

const STRUCTURE_TRIES = 3;

const chatOf = ({ state, step }: Context): string | undefined =>
  step.parent === undefined ? (textArgument(step, 'session_id') ?? chatSeenBy(state)) : undefined;

function firstRequest(context: Context, tools: ModelRequest<Part[]>['tools']): Request {
  const { step } = context;
  // Read now, so that a bad one costs no call.
  for (const read of [mostSubagents, mostTurns, schemaOf]) read(context);
  const system = argumentOf(step, 'system_prompt');
  const messages: Message<Part[]>[] = [
    ...(system ? [{ role: 'system' as const, content: partsOf(system) }] : []),
    ...givenHistory(context),
    ...givenMessages(step),
  ];
  const chat = chatOf(context);
  if (chat !== undefined && !resultOf(step, 'HistoryLoaded')) return { type: 'HistoryRequested', data: { chat } };
  return {
    type: 'ModelRequested',
    data: { model: modelOf(context), stream: streams(context) && undefined, history: historyOf(step), messages, tools },
  };
}

/** Tools and a schema in one request make some servers drop the tools, so the structure is asked for at the end. */
function askForStructure(context: Context, reply: Reply, schema: JsonObject, tries: number): Move {
  const { misfit = 'it is not JSON' } = reply.data;
  if (tries >= STRUCTURE_TRIES)
    throw new NodeFailure('invalid-structure', `The model's answer does not fit "response_format": ${misfit}`);
  const ask = `Give your answer as JSON that fits this schema, and nothing else:\n${JSON.stringify(schema)}`;
  const content = tries === 0 ? ask : `That does not fit: ${misfit}\n${ask}`;
  return continuing(context, reply, { messages: [{ role: 'user', content: [content] }], tools: [], schema });
}

export const deepAgent: Executor<'deep-agent' | 'subagent'> = (context) => {
  const { step } = context;
  const turn = converse(context, (tools) => firstRequest(context, tools));
  if (!('reply' in turn)) return turn;

  const replies = step.results.filter(isTurn);
  const place = replies.findIndex(({ data }) => !data.toolCalls?.length);
  const answer = replies[place] ?? turn.reply;
  const schema = schemaOf(context);
  const { seq, data } = turn.reply;
  if (schema && data.structured === undefined)
    return askForStructure(context, turn.reply, schema, replies.length - 1 - place);
  const structured =
    data.structured === undefined
      ? undefined
      : referenced({ value: data.structured, ref: { seq, path: ['structured'] } });
  return giving(
    context,
    step.parent === undefined
      ? agentOutput(context, answer, chatOf(context), structured)
      : (structured ?? textOf(answer)),
  );
};
