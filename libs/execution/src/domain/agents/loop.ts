// A model's turns and the tools that it calls between them. All that it knows is in its step's results.
import { LIMITS } from '#kernel';
import type { Message, ModelRequest, Request } from '../events.js';
import { NodeFailure, type Move, type StepContext } from '../nodes/executor.js';
import type { Result } from '../state.js';
import { Composition, type Part } from '../text.js';
import { mostTurns } from './settings.js';
import { afterShortening } from './shortening.js';
import { beginCall, beginListing } from './tool-calls.js';
import { toolboxOf } from './toolbox.js';

export type Reply = Extract<Result, { type: 'ModelReplied' }>;
export type Answer = Extract<Result, { type: 'ToolAnswered' }>;

export function answerText({ seq, data: { output, error } }: Answer): Composition {
  const text = new Composition();
  return error === undefined
    ? text.quote({ value: output ?? '', ref: { seq, path: ['output'] } })
    : text.literal(`Error: ${error}`);
}

/** The next request of a conversation. It stores only what is new. */
export function continuing(
  { step }: StepContext,
  reply: Reply,
  more: Pick<ModelRequest<Part[]>, 'messages' | 'tools' | 'schema'>,
): Move {
  if (!step.asked) throw new Error(`Step ${step.id} has a reply to no request`);
  const {
    seq,
    request: { model, stream },
  } = step.asked;
  return {
    request: {
      type: 'ModelRequested',
      data: { model, stream, continues: { request: seq, reply: reply.seq }, ...more },
    },
  };
}

/** A summary that shortens the conversation is no turn of it. */
export const isTurn = (result: Result): result is Reply & { summarises?: undefined } =>
  result.type === 'ModelReplied' && !result.summarises;
const isAnswer = (result: Result): result is Answer => result.type === 'ToolAnswered';

/** The move that comes next, or the model's last reply once it calls no tool. */
export function converse(
  context: StepContext,
  begin: (tools: ModelRequest<Part[]>['tools']) => Request,
): Move | { reply: Reply } {
  const { step } = context;
  const place = step.results.findLastIndex(({ type }) => type === 'ModelReplied' || type === 'ConversationShortened');
  const last = step.results[place];
  if (last?.type === 'ConversationShortened' || (last?.type === 'ModelReplied' && last.summarises))
    return afterShortening(context, last);
  if (last?.type !== 'ModelReplied') {
    const event = beginListing(context);
    if (event || step.openCalls) return { event };
    const tools = [...toolboxOf(context).values()].map(({ definition }) => definition);
    return { request: begin(tools.length > 0 ? tools : undefined) };
  }

  const calls = step.asked?.request.schema ? [] : (last.data.toolCalls ?? []);
  if (calls.length === 0) return { reply: last };
  const answers = step.results.slice(place + 1).filter(isAnswer);
  const begun = answers.length + (step.openCalls ?? 0);
  if (begun === 0 && step.results.filter(isTurn).length >= mostTurns(context))
    throw new NodeFailure('turn-limit', `The model still calls tools after its ${mostTurns(context)} turns`);
  // A refused call is no step, so the limit on steps does not bound these.
  if (begun === 0 && step.results.filter((result) => isAnswer(result) && !result.tally).length >= LIMITS.refusedCalls)
    throw new NodeFailure('turn-limit', `The model has made ${LIMITS.refusedCalls} calls that were refused`);
  const next = calls[begun];
  if (next || step.openCalls) return { event: next && beginCall(context, last.seq, next, begun) };

  const messages = answers
    .toSorted((a, b) => (a.call ?? 0) - (b.call ?? 0))
    .map((answer, call): Message<Part[]> => ({
      role: 'tool',
      toolCallId: calls[call]?.id,
      content: answerText(answer).parts,
    }));
  return continuing(context, last, { messages });
}
