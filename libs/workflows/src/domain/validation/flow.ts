import { Code, LIMITS } from '#kernel';
import { CHOOSING_TYPES, NODE_TYPES, type NodeType } from '../../contract/index.js';
import { causeOf, clip, nameOf, type Findings, type NodeFindings } from '../findings.js';
import type { Graph } from '../graph.js';
import { checkForks } from './forks.js';

/** What it means to have several exits and no default, for the types that may have several. */
const WITHOUT_DEFAULT: Partial<Record<NodeType, ['error' | 'warn', string]>> = {
  start: ['error', 'it cannot choose one'],
  state: ['error', 'it cannot choose one'],
  join: ['error', 'it cannot choose one'],
  'join-xor': ['error', 'it cannot choose one'],
  'ai-agent': ['error', 'it cannot choose one'],
  service: ['warn', 'it fails unless its delegate names one'],
  'ai-decision': ['warn', 'it fails unless the model names one'],
};

function checkStartAndEnd(graph: Graph, findings: Findings): void {
  const nodes = [...graph.nodes.values()];
  const starts = nodes.filter((node) => node.type === 'start');
  const [first, ...others] = starts;
  if (!nodes.some(({ id, type }) => type === 'end' || (type === 'state' && graph.exitsOf(id).length === 0))) {
    findings.error('no-end', 'You must define an end node');
  }
  if (!first) {
    findings.error('no-start', 'You must define a start node');
    return;
  }
  for (const other of others) {
    const message = `The workflow has too many start nodes (state nodes ${nameOf(first)} and ${nameOf(other)})`;
    findings.error('multiple-starts', message, { node: other.id });
  }
  const reached = graph.after(starts.map((start) => start.id));
  for (const node of nodes.filter(({ id, type }) => type !== 'start' && !reached.has(id))) {
    findings.about(node).warn('unreachable-node', 'cannot be reached from the start node, so it never runs');
  }
}

/** An id goes into event headers, so it follows the rules of a code. */
export function checkId(id: string, report: NodeFindings): void {
  const { error } = Code.safeParse(id);
  if (id.length > LIMITS.nameLength) {
    report.error('node-id-too-long', `name exceeds the length limit of ${LIMITS.nameLength} characters`, 'id');
  } else if (error) {
    report.error('invalid-node-id', `has an invalid id: ${causeOf(error)}`, 'id');
  }
}

function checkConnections(graph: Graph, id: string, type: NodeType, isAcyclic: boolean, report: NodeFindings): void {
  const { incoming, exits: own } = NODE_TYPES[type];
  // Where all successors start, only a node that chooses among them, or has none, is held to a number.
  const takesAll = isAcyclic && !CHOOSING_TYPES.has(type) && own.max > 0;
  const allowed = takesAll ? { min: 0, max: Infinity } : own;
  const entered = graph.entriesOf(id).length > 0;
  if (incoming === 'none' && entered) report.error('incoming-not-allowed', 'cannot have an incoming transition');
  if (incoming === 'required' && !entered && !isAcyclic)
    report.error('no-incoming', 'must have an incoming transition');

  const exits = graph.exitsOf(id).length;
  if (exits < allowed.min) {
    if (allowed.min === 1) report.error('no-outgoing', 'must have an outgoing transition');
    else report.error('too-few-outgoing', `must have at least ${allowed.min} outgoing transitions`);
  } else if (exits > allowed.max) {
    if (allowed.max === 0) report.error('outgoing-not-allowed', 'cannot have an outgoing transition');
    else report.error('multiple-outgoing', 'cannot have multiple outgoing transitions');
  }

  if (type === 'task' && graph.exitsOf(id).filter((exit) => exit.default).length > 1)
    report.error('multiple-defaults', 'cannot have more than one default transition');

  const consequence = WITHOUT_DEFAULT[type];
  if (consequence && !takesAll && exits > 1 && !graph.defaultOf(id)) {
    const [severity, result] = consequence;
    report[severity]('no-default', `has several outgoing transitions and no default, so ${result}`);
  }
}

function checkExitNames(graph: Graph, id: string, report: NodeFindings): void {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const { name } of graph.exitsOf(id)) (seen.has(name) ? repeated : seen).add(name);
  for (const name of repeated) report.error('duplicate-transition', `has several transitions named "${clip(name)}"`);
}

function checkTransitionEnds(graph: Graph, findings: Findings): void {
  for (const { from, to, name, label, path } of graph.model.transitions) {
    const subject = `The ${clip(label ?? name)} transition`;
    const place = { node: [from, to].find((id) => graph.nodes.has(id)), field: path };
    if (!graph.nodes.has(from)) findings.error('unknown-source', `${subject} must start at a node`, place);
    if (!graph.nodes.has(to)) findings.error('unknown-target', `${subject} must end at a node`, place);
  }
}

/** The rules on how nodes are named and connected. The wording is Liferay's wherever it has the rule. */
export function checkFlow(graph: Graph, isAcyclic: boolean, findings: Findings): void {
  if (!isAcyclic) checkStartAndEnd(graph, findings);
  for (const node of graph.model.nodes) {
    if (graph.nodes.get(node.id) !== node) {
      findings.error('duplicate-node', `Duplicate node ${nameOf(node)}`, { node: node.id, field: 'id' });
      continue;
    }
    const report = findings.about(node);
    checkId(node.id, report);
    if (node.type) checkConnections(graph, node.id, node.type, isAcyclic, report);
    checkExitNames(graph, node.id, report);
  }
  checkTransitionEnds(graph, findings);
  if (!isAcyclic) checkForks(graph, findings);
}
