// Where a fork parts from its origin, and what it may take from there.
import { stringify } from 'safe-stable-stringify';
import { SITE_URL_VARIABLE } from '#contract/workflows';
import { distinct, invalid, ownField, type JsonObject, type RunledgerError } from '#kernel';
import type { Graph } from '../graph.js';
import type { Change, ForkTerms } from './events.js';
import { asksPerson } from './guards.js';
import { answerOf, type Exchange, type Recording } from './recording.js';

export interface ForkRequest {
  node: string;
  step?: number;
  variables: JsonObject;
  /** The plan is not the origin's. */
  otherVersion: boolean;
  /** The agent's. A workflow without one takes any input. */
  declared: readonly string[] | undefined;
  /** The origin's child runs that could have asked a person, had they been given something else. */
  guarded?: ReadonlySet<string>;
}

interface Place {
  node: string;
  visit: number;
  /** That of the node's start in the origin. Undefined for a node that only the other version reaches. */
  seq?: number;
}

const refusal = (field: string, code: string, message: string): RunledgerError => invalid([{ code, field, message }]);

function startsIn({ events }: Recording): { node: string; step: number; seq: number }[] {
  return events.flatMap(({ type, node, step }, index) =>
    type === 'NodeStarted' ? { node, step, seq: index + 1 } : [],
  );
}

function placeOf(graph: Graph, origin: Recording, { node: named, step, otherVersion }: ForkRequest): Place {
  // A group has no node of its own in a plan, so its name stands for its way in.
  const node = graph.has(named)
    ? named
    : graph.nodes.find(({ id, type }) => type === 'agent-input' && id.slice(0, id.lastIndexOf('/')) === named)?.id;
  if (node === undefined) throw refusal('node', 'unknown-node', `The workflow has no node "${named}"`);
  const starts = startsIn(origin).filter((start) => start.node === node);
  const index = step === undefined ? 0 : starts.findIndex((start) => start.step === step);
  if (index < 0) throw refusal('step', 'unknown-step', `The run has no step ${step ?? ''} at the node "${named}"`);
  if (starts.length === 0 && !otherVersion)
    throw refusal('node', 'node-not-reached', `The run never reached the node "${named}"; fork from one that it did`);
  return { node, visit: index + 1, seq: starts[index]?.seq };
}

/** The node, or the agent whose tool it is, and all that can come after. */
function onwardFrom(graph: Graph, node: string): Set<string> {
  const reached = new Set([node]);
  for (const id of reached) {
    for (const next of [...graph.successorsOf(id), ...graph.callersOf(id)]) reached.add(next);
  }
  return reached;
}

/** Never a person's decision, nor what may rest on one unseen, nor what cannot be checked against the user's rights. */
function mayBeReused(exchange: Exchange): boolean {
  const { question, answers, fatal } = exchange;
  if (answers.length === 0 || fatal || ['TaskOpened', 'HubRequested', 'HistoryRequested'].includes(question.type))
    return false;
  if (question.type === 'SearchRequested')
    return !answerOf(exchange, 'SearchCompleted')?.data.passages.some(({ site }) => site);
  if (question.type !== 'ChildRequested') return true;
  const end = answerOf(exchange, 'ChildEnded');
  return (
    end?.facts.status === 'completed' &&
    !end.facts.askedPeople &&
    !answerOf(exchange, 'TimerFired') &&
    !end.data.sources.some(({ site }) => site)
  );
}

export const childOf = (exchange: Exchange): string | undefined => answerOf(exchange, 'ChildStarted')?.facts.child;

function gatesOf(
  graph: Graph,
  origin: Recording,
  reusable: Exchange[],
  { otherVersion, guarded }: ForkRequest,
): string[] {
  const unguarded = new Set(reusable.filter((each) => !guarded?.has(childOf(each) ?? '')));
  const children = origin.exchanges.filter(({ question }) => question.type === 'ChildRequested');
  const settled = new Set(otherVersion ? [] : children.filter((each) => unguarded.has(each)).map(({ node }) => node));
  const gates = new Set([
    ...graph.nodes
      .filter((node) => asksPerson(node) || (node.type === 'agent' && !settled.has(node.id)))
      .map(({ id }) => id),
    ...children.filter((each) => !unguarded.has(each)).map(({ node }) => node),
  ]);
  for (const id of gates) for (const caller of graph.callersOf(id)) gates.add(caller);
  return [...gates];
}

/** Those of the origin's own changes that held when it got to this place. */
function inheritedChanges(origin: Recording, { seq = Infinity }: Place): Change[] {
  const starts = startsIn(origin);
  const applied = new Set(
    origin.events.flatMap((event, index) =>
      event.type === 'VariablesChanged' && index < seq ? event.data.variables.map(({ from }) => from.path[2]) : [],
    ),
  );
  return (origin.state.start.data.fork?.changes ?? []).filter(
    ({ node, visit }, index) =>
      applied.has(index) || (starts.filter((start) => start.node === node)[visit - 1]?.seq ?? Infinity) <= seq,
  );
}

/** The fork's input, and the variables that are changed on the way. */
function splitChanges(
  graph: Graph,
  { state }: Recording,
  { variables, declared }: ForkRequest,
): [JsonObject, JsonObject] {
  const kept = Object.entries(state.start.data.input).filter(([name]) => declared?.includes(name) ?? true);
  const had = new Set(kept.map(([name]) => name));
  const wired = graph.nodes.flatMap(({ settings }) => [
    ...(('inputVariables' in settings && settings.inputVariables) || []),
    ...(('outputVariables' in settings && settings.outputVariables) || []),
  ]);
  const known = new Set([...state.variables.keys(), ...wired.map(({ name }) => name)]);
  const [inputs, later]: [typeof kept, typeof kept] = [[], []];
  for (const [name, value] of Object.entries(variables)) {
    const field = `variables.${name}`;
    if (name === SITE_URL_VARIABLE)
      throw refusal(field, 'reserved-input', `The variable "${name}" cannot be set by a caller`);
    const isInput = declared ? declared.includes(name) : had.has(name) || !state.variables.has(name);
    if (!isInput && !known.has(name)) throw refusal(field, 'unknown-variable', `The run has no variable "${name}"`);
    // There nodes read each other's outputs, which a changed variable would not reach.
    if (graph.keepsOutputs && !isInput) {
      const message = `In a workflow with groups or references only inputs can be changed, and "${name}" is none`;
      throw refusal(field, 'not-an-input', message);
    }
    (isInput && (graph.keepsOutputs || (declared && !had.has(name))) ? inputs : later).push([name, value]);
  }
  return [Object.fromEntries([...kept, ...inputs]), Object.fromEntries(later)];
}

export interface PlannedFork {
  node: string;
  input: JsonObject;
  terms: ForkTerms;
  reusable: Exchange[];
}

/** `graph` is the plan that the fork is to run. */
export function planFork(graph: Graph, origin: Recording, request: ForkRequest): PlannedFork {
  const place = placeOf(graph, origin, request);
  const { node, visit, seq = 0 } = place;
  const onward = onwardFrom(graph, node);
  // A branch beside the node counts as earlier, whenever it happened to run.
  const reusable = origin.exchanges.filter((each) => (each.seq < seq || !onward.has(each.within)) && mayBeReused(each));
  const [input, variables] = splitChanges(graph, origin, request);
  const changes = [
    ...inheritedChanges(origin, place),
    ...(Object.keys(variables).length > 0 ? [{ node, visit, variables }] : []),
  ];
  const terms: ForkTerms = { upTo: origin.state.seq, reuses: reusable.map((each) => each.seq) };
  if (changes.length > 0) Object.assign(terms, { changes, gates: gatesOf(graph, origin, reusable, request) });
  const before = origin.state.start.data;
  const differing = Object.keys(input).filter(
    (name) => stringify(input[name]) !== stringify(ownField(before.input, name)),
  );
  const changedInputs = distinct([...(before.fork?.changedInputs ?? []), ...differing]);
  if (changedInputs.length > 0) terms.changedInputs = changedInputs;
  return { node, input, terms, reusable };
}

/** The documents and the chat turns behind these answers. */
export function drawnOn(exchanges: readonly Exchange[]): { documents: string[]; turns: string[] } {
  const found = exchanges.flatMap((exchange) => [
    ...(answerOf(exchange, 'SearchCompleted')?.data.passages ?? []),
    ...(answerOf(exchange, 'ChildEnded')?.data.sources ?? []),
  ]);
  const turns = exchanges.flatMap((exchange) => [
    ...(answerOf(exchange, 'HistoryLoaded')?.facts.runs ?? []),
    ...(answerOf(exchange, 'ChildEnded')?.data.recalled ?? []),
  ]);
  return { documents: distinct(found.flatMap(({ document, site }) => (site ? [] : document))), turns: distinct(turns) };
}
