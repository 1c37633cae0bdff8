import type { ModelCall, RunEventView, StepChoice, StepDetail, StepSearch } from '../../contract/index.js';
import { wholeRequest } from '../agents/conversation.js';
import { viewOf } from '../event-view.js';
import type { ModelRequest, RunEvent, TurnRef } from '../events.js';
import { join, type Part, type Resolve } from '../text.js';
import { isFromOrigin, type Recorded, type StepRecord } from './steps.js';

/** A step, and the calls whose requests still lack the turns of a chat. */
export interface ToldStep {
  detail: StepDetail;
  histories: Map<ModelCall, ModelRequest<string> & { history: TurnRef[] }>;
}

export function eventView({ seq, at, hash, event }: Recorded, resolve: Resolve): RunEventView {
  const { type, actor, node, step } = event;
  return { seq, type, at, actor, node, step, ...viewOf(event, resolve), hash };
}

export const requestView = ({ model, messages, tools, schema }: ModelRequest<string>): ModelCall['request'] => ({
  model,
  messages: messages.map((message) => ({ ...message })),
  tools,
  schema,
});

/** Only what a request adds to the one that it continues: each turn of a loop, whole, would take quadratic room. */
function addedBy(stored: ModelRequest<Part[]>, run: readonly Recorded[], resolve: Resolve): ModelRequest<string> {
  const own = {
    ...stored,
    messages: stored.messages.map((each) => ({ ...each, content: join(each.content, resolve) })),
  };
  if (!stored.continues) return own;
  const [earlier, reply] = [run[stored.continues.request - 1]?.event, run[stored.continues.reply - 1]?.event];
  if (earlier?.type !== 'ModelRequested' || reply?.type !== 'ModelReplied')
    throw new Error('A request goes on from no reply');
  return { ...wholeRequest(own, { schema: earlier.data.schema, messages: [] }, reply.data), tools: own.tools };
}

function choiceOf(events: readonly RunEvent[]): StepChoice | undefined {
  const end = events.findLast((event) => event.type === 'NodeCompleted');
  const transition = end?.facts?.transition;
  if (transition === undefined) return undefined;
  if (end?.facts?.chosenBy) return { transition, chosenBy: end.facts.chosenBy, reason: end.data?.reason };
  for (const event of events) {
    if (event.type === 'TaskCompleted') return { transition, chosenBy: 'person', reason: event.data.comment };
    if (event.type === 'ExpressionRequested')
      return { transition, chosenBy: 'expression', reason: event.data.expression };
    if (event.type === 'DelegateReturned' && event.facts.transition !== undefined)
      return { transition, chosenBy: 'delegate' };
  }
  return undefined;
}

/** All that the ledger holds of a step. `run` has every event up to the step's last. */
export function tellStep({ summary, events }: StepRecord, run: readonly Recorded[], resolve: Resolve): ToldStep {
  const choice = choiceOf(events.map(({ event }) => event));
  const detail: StepDetail = { ...summary, searches: [], modelCalls: [], choice, variables: {}, otherEvents: [] };
  const histories: ToldStep['histories'] = new Map();

  for (const recorded of events) {
    const { seq, at, event } = recorded;
    const [search, call, fromOrigin] = [detail.searches.at(-1), detail.modelCalls.at(-1), isFromOrigin(event)];
    if (event.type === 'NodeStarted') {
      Object.assign(detail, { tool: event.data?.tool, arguments: viewOf(event, resolve).data.arguments });
    } else if (event.type === 'NodeCompleted') {
      const { variables = {}, output } = viewOf(event, resolve).data;
      Object.assign(detail, { variables, output });
    } else if (event.type === 'NodeFailed') {
      detail.errorMessage = event.data.message;
    } else if (event.type === 'SearchRequested') {
      const { query, library, dataSources } = event.data;
      const where = { library: library !== null, blueprint: library?.blueprint, dataSources };
      detail.searches.push({ seq, query: join(query, resolve), ...where, fromOrigin });
    } else if (event.type === 'SearchCompleted' && search) {
      const { passages, roles, warnings } = event.data;
      const found: Partial<StepSearch> = { passages, roles, warnings: warnings?.map((warning) => ({ ...warning })) };
      Object.assign(search, found, { fromOrigin });
    } else if (event.type === 'ModelRequested') {
      const request = addedBy(event.data, run, resolve);
      const asked = { seq, continues: event.data.continues?.request, request: requestView(request), fromOrigin };
      detail.modelCalls.push(asked);
      if (request.history) histories.set(asked, { ...request, history: request.history });
    } else if (event.type === 'ModelReplied' && call) {
      Object.assign(call, { reply: viewOf(event, resolve).data, fromOrigin });
    } else if (event.type === 'TaskCompleted') {
      const { user, userName, comment, variables } = event.data;
      const { actorRoles: roles, transition } = event.facts;
      detail.approval = { userId: event.actor, user, userName, roles, at, transition, comment, variables, fromOrigin };
    } else {
      detail.otherEvents.push(eventView(recorded, resolve));
    }
  }
  return { detail, histories };
}
