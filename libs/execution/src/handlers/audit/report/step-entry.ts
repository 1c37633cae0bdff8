import { isEmpty } from '#contract/workflows';
import { isObject, type Json, type JsonObject } from '#kernel';
import type {
  ModelCall,
  RunEventView,
  StepApproval,
  StepChoice,
  StepDetail,
  StepSearch,
  StepSummary,
} from '../../../contract/index.js';
import { asText } from '../../../domain/text.js';
import type { Entry, Part, Quote, Tone } from './page.js';
import {
  citationOf,
  clipped,
  count,
  durationOf,
  factsOf,
  inWords,
  joined,
  quoteOf,
  timeOf,
  tokensOf,
} from './wording.js';

const FROM_ORIGIN = 'taken from the original run';
const SHORT_VALUE = 80;
/** The step's decision, or the link to its child, says all that these do. */
const TOLD_ELSEWHERE = new Set(['ChildStarted', 'ExpressionEvaluated']);

const part = (heading: string, rest: Partial<Part>): Part => ({
  heading,
  folded: false,
  facts: [],
  quotes: [],
  ...rest,
});
const rolesOf = (roles: string[]): string => roles.join(', ') || 'none';

export const toneOf = (status: string): Tone =>
  status === 'completed' ? 'good' : status === 'failed' ? 'bad' : 'plain';
export const quotesOf = (values: JsonObject, note = ''): Quote[] =>
  Object.entries(values).map(([name, value]) => quoteOf(name, value, note));

function searchPart({
  query,
  library,
  blueprint,
  dataSources,
  roles,
  passages,
  warnings,
  fromOrigin,
}: StepSearch): Part {
  const found = passages ? `${count(passages.length, 'passage')} found` : 'no answer';
  const facts = factsOf({
    Query: clipped(query, 1000),
    'Roles applied': roles && rolesOf(roles),
    Searched: [...(library ? ['the library'] : []), ...dataSources].join(', '),
    Blueprint: blueprint,
    Warnings: warnings?.map(({ message = '' }) => asText(message)).join(' '),
  });
  const quotes = (passages ?? []).map((passage) => ({ ...quoteOf('', passage.text), ...citationOf(passage) }));
  return part(joined('Search', found, fromOrigin && FROM_ORIGIN), { facts, quotes });
}

function said(name: string, { content, text = content, toolCalls, reasoning, toolCallId }: JsonObject): Quote[] {
  const calls = (Array.isArray(toolCalls) ? toolCalls : []).filter((call): call is JsonObject => isObject(call));
  return [
    ...(reasoning ? [quoteOf('Reasoning', reasoning)] : []),
    ...(text || calls.length === 0
      ? [quoteOf(name, text ?? '', toolCallId ? `answers ${asText(toolCallId)}` : '')]
      : []),
    ...calls.map(({ id = '', name: tool = '', arguments: given = '' }) => ({
      ...quoteOf(`Call of ${asText(tool)}`, given, asText(id)),
      isCode: true,
    })),
  ];
}

function modelParts({ seq, continues, request, reply, fromOrigin }: ModelCall): Part[] {
  const { messages, tools, schema, missingTurns, model } = request;
  const sent = count(messages.length, 'message');
  const asked = part(
    `Exact request to the model, event ${seq}: ${continues ? `all of event ${continues}, and ${sent} more` : sent}`,
    {
      folded: true,
      facts: factsOf({ Model: model, 'Earlier turns that are gone': missingTurns?.join(', ') }),
      quotes: [
        ...messages.flatMap((message) => said(inWords(asText(message.role ?? '')), message)),
        ...(tools ? [quoteOf('Tools offered', tools)] : []),
        ...(schema ? [quoteOf('Schema of the reply', schema)] : []),
      ],
    },
  );
  if (!reply) return [asked];
  const note = joined(`model ${asText(reply.model ?? '')}`, fromOrigin && FROM_ORIGIN);
  return [
    asked,
    part('', { quotes: said('Reply', reply).map((quote) => ({ ...quote, note: joined(note, quote.note) })) }),
  ];
}

function eventPart({ type, at, data, attempt = 1 }: RunEventView): Part {
  const { reused, copied, request: _engines, ...shown } = data;
  const given = Object.entries(shown).filter(([, value]) => !isEmpty(value));
  const isShort = ([, value]: [string, Json]): boolean => !isObject(value) && asText(value).length <= SHORT_VALUE;
  const inLine = (value: Json): string =>
    Array.isArray(value) ? value.map((item) => asText(item)).join(', ') : asText(value);
  const gist = data.method
    ? `${asText(data.method)} ${asText(data.url ?? '')}`
    : (data.status ?? data.message ?? data.user ?? data.result);
  const heading = joined(
    inWords(type),
    gist !== undefined && clipped(asText(gist), 200),
    attempt > 1 && `attempt ${attempt}`,
    (reused ?? copied) !== undefined && FROM_ORIGIN,
  );
  return part(heading, {
    folded: true,
    facts: [
      { name: 'At', value: timeOf(at) },
      ...given.filter(isShort).map(([name, value]) => ({ name: inWords(name), value: inLine(value) })),
    ],
    quotes: given.filter((field) => !isShort(field)).map(([name, value]) => quoteOf(inWords(name), value)),
  });
}

const CHOOSERS: Record<StepChoice['chosenBy'], string> = {
  tool: 'The model chose',
  reply: 'The model’s reply named',
  default: 'The model named no transition, so the run took the default,',
  expression: 'The condition gave',
  person: 'A person chose',
  delegate: 'The service chose',
};

function approvalGist({ userName, user, roles, transition, at, fromOrigin }: StepApproval): string {
  const when = fromOrigin ? 'in the original run' : `at ${timeOf(at)}`;
  return `${userName} (${user}; roles: ${rolesOf(roles)}) chose “${transition}” ${when}.`;
}

/** What was decided at a step, by whom and why. */
export function decisionOf({ approval, choice }: StepDetail): Pick<Entry, 'gist' | 'why'> | undefined {
  if (approval) return { gist: approvalGist(approval), why: approval.comment ?? '' };
  return choice && { gist: `${CHOOSERS[choice.chosenBy]} “${choice.transition}”.`, why: clipped(choice.reason ?? '') };
}

/** What the headers say of a step. */
export function bareEntry(run: string, step: StepSummary): Entry {
  const { status, reused, copied, parentStep, startedAt, endedAt, type, node, label, to, errorCode } = step;
  const badges = [
    status !== 'completed' && { text: joined(status, errorCode), tone: toneOf(status) },
    reused && { text: 'reused from the original run', tone: 'plain' as const },
    copied && { text: 'copied from the failed run', tone: 'plain' as const },
  ];
  const tokens = tokensOf(step.usage);
  return {
    anchor: `${run}-${step.step}`,
    number: String(step.step),
    title: label ?? node,
    kind: joined(
      type && inWords(type),
      label !== null && label !== node && node,
      parentStep !== null && `called by step ${parentStep}`,
      to.length > 0 && `next: ${to.join(', ')}`,
    ),
    time: joined(tokens && `tokens: ${tokens}`, endedAt && durationOf(startedAt, endedAt), startedAt.slice(11, 19)),
    nested: parentStep !== null,
    badges: badges.filter((badge) => badge !== false),
    gist: '',
    why: '',
    parts: [],
    pictures: [],
    children: step.children,
  };
}

export function stepEntry(run: string, step: StepDetail): Entry {
  const { searches, modelCalls, otherEvents, approval, variables, output, errorMessage } = step;
  const inOrder = [
    ...searches.map((search) => ({ seq: search.seq, parts: [searchPart(search)] })),
    ...modelCalls.map((call) => ({ seq: call.seq, parts: modelParts(call) })),
    ...otherEvents
      .filter(({ type }) => !TOLD_ELSEWHERE.has(type))
      .map((event) => ({ seq: event.seq, parts: [eventPart(event)] })),
  ].sort((a, b) => a.seq - b.seq);
  const isFlow = step.parentStep === null;
  const valuePart = (heading: string, quotes: Quote[], folded: boolean): Part[] =>
    quotes.length > 0 ? [part(folded ? heading : '', { folded, quotes })] : [];
  const parts = [
    ...valuePart(
      'Arguments',
      step.arguments === undefined ? [] : [quoteOf('Arguments', step.arguments, step.tool)],
      isFlow,
    ),
    ...inOrder.flatMap((each) => each.parts),
    ...valuePart('', quotesOf(approval?.variables ?? {}, `set by ${approval?.user ?? ''}`), false),
    ...valuePart('Variables written', quotesOf(variables), true),
    ...valuePart('Result', output === undefined ? [] : [quoteOf('Result', output)], isFlow),
    ...valuePart('', errorMessage === undefined ? [] : [quoteOf('Error', errorMessage)], false),
  ];
  return { ...bareEntry(run, step), ...decisionOf(step), parts };
}
