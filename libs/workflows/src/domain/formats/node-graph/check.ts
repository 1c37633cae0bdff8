// What an import could not honour is reported whenever the definition is validated, until it is mended.
import { isObject, type Json, type JsonObject } from '#kernel';
import { isEmpty, snakeCase } from '../../../contract/index.js';
import { clip, type Findings, type NodeFindings } from '../../findings.js';
import { unwrapped } from '../../groups/param-reader.js';
import { nodesOf, ofType, type Scope } from '../../groups/scopes.js';
import type { ModelNode } from '../../model.js';
import { fromJsonText } from '../../written-values.js';
import { objectIn, plainName } from './vocabulary.js';

const words = (text: string): ReadonlySet<string> => new Set(text.split(' '));

// How an editor draws things, and what the last run left on them. None of it bears on a run.
const OF_GRAPHS = words('id viewport');
const OF_NODES = words(
  'type data wrappers isSelected isDragging selected dragging width height measured positionAbsolute style className zIndex',
);
const OF_DATA = words('handles schema isInput isOutput isTool isExecuted inputs outputs errors');
const OF_EDGES = words(
  'id type sourceHandle targetHandle isSelected selected animated style className markerStart markerEnd zIndex',
);
const OF_WRAPPERS = words('isAttachedToInputNode isExpression');
const OF_SEARCHES = words('query dataset_ids dataset_id blueprint limit k description approval');

function warnOfOthers(kept: Json | undefined, known: ReadonlySet<string>, warn: (predicate: string) => void): void {
  for (const [name, value] of Object.entries(objectIn(kept)))
    if (!known.has(name) && !isEmpty(value))
      warn(`has the field "${clip(name)}", which is kept for export and not used`);
}

function checkSearch(kept: JsonObject, params: JsonObject, isAttached: boolean, report: NodeFindings): void {
  for (const [name, param] of Object.entries(params)) {
    const { value } = unwrapped(param);
    if (OF_SEARCHES.has(snakeCase(name)) || isEmpty(value) || !value) continue;
    const fault = `has the param "${clip(name)}", which is not supported, and without which it would find other things`;
    report.error('invalid-params', fault, `params.${name}`);
  }
  if (plainName(kept.type) !== 'keyword_search') return;
  if (isAttached)
    report.warn('approximated', 'is a keywordSearch, and runs as any search does: five results unless it has a limit');
  else
    report.error(
      'unknown-node-type',
      'is a keywordSearch, which is supported only as a tool, since no search gives "results" or "total_count"; use vectorSearch and read its "documents"',
      'type',
    );
}

/** A schema describes a form. It matters only where it demands or supplies a value. */
function checkSchema(schema: Json | undefined, params: JsonObject, report: NodeFindings): void {
  const { required, properties } = objectIn(objectIn(schema).input);
  const defaults = Object.entries(objectIn(properties)).filter(([, property]) => !isEmpty(objectIn(property).default));
  const names = [...(Array.isArray(required) ? required : []), ...defaults.map(([name]) => name)];
  const own = new Set(Object.keys(params).map(snakeCase));
  const unset = names.find((name) => typeof name === 'string' && !own.has(snakeCase(name)));
  if (typeof unset === 'string')
    report.warn(
      'ignored-schema',
      `has a schema that requires "${clip(unset)}" or gives it a default; schemas are kept for export and not applied`,
      'nodeGraph.data.schema',
    );
}

function checkNode(node: ModelNode, scope: Scope, report: NodeFindings): void {
  const kept = objectIn(node.fields.get('nodeGraph'));
  const [data, params] = [objectIn(kept.data), objectIn(fromJsonText(node.fields.get('params')))];
  const warn = (predicate: string): void => report.warn('unknown-field', predicate, 'nodeGraph');
  if (kept.data !== undefined && !isObject(kept.data))
    report.error('invalid-node', 'must have an object as its "data"', 'nodeGraph.data');
  warnOfOthers(kept, OF_NODES, warn);
  warnOfOthers(data, OF_DATA, warn);
  for (const { param, rest } of (Array.isArray(kept.wrappers) ? kept.wrappers : []).map(objectIn)) {
    if (typeof param !== 'string' || !Object.hasOwn(params, param)) continue;
    warnOfOthers(rest, OF_WRAPPERS, (predicate) => warn(`has a param "${clip(param)}" that ${predicate}`));
    if (objectIn(rest).isExpression !== undefined)
      report.error('invalid-params', `must have true or false as isExpression of "${clip(param)}"`, `params.${param}`);
  }

  if (node.type === 'search') checkSearch(kept, params, scope.attached.includes(node), report);
  if (node.type === 'trigger' || node.type === 'agent-input') checkSchema(data.schema, params, report);
  if (scope.group) return;
  if (data.isInput === true && node.type !== 'trigger')
    report.warn(
      'ignored-mark',
      "is marked isInput, but only the httpRequest node takes the run's input",
      'nodeGraph.data.isInput',
    );
  if (data.isOutput === true && node.type !== 'response')
    report.warn(
      'ignored-mark',
      "is marked isOutput, but only an httpResponse node gives the run's output",
      'nodeGraph.data.isOutput',
    );
}

function checkGraph({ nodeGraph, transitions }: JsonObject, subject: string, findings: Findings, node?: string): void {
  const warn = (message: string): void => findings.warn('unknown-field', message, { node });
  warnOfOthers(nodeGraph, OF_GRAPHS, (predicate) => warn(`${subject} ${predicate}`));
  for (const { to, nodeGraph: kept } of (Array.isArray(transitions) ? transitions : []).map(objectIn))
    warnOfOthers(kept, OF_EDGES, (predicate) => warn(`The edge to ${clip(JSON.stringify(to ?? null))} ${predicate}`));
}

export function checkNodeGraphs(definition: JsonObject, scopes: readonly Scope[], findings: Findings): void {
  for (const scope of scopes) {
    const group = scope.group?.node;
    const graph = group ? objectIn(fromJsonText(group.fields.get('workflow'))) : definition;
    checkGraph(graph, group ? `The workflow of ${clip(group.id)}` : 'The workflow', findings, group?.id);
    if (graph.nodeGraph !== undefined && !scope.isAcyclic && ofType(scope, 'start').length === 0)
      findings.error('no-trigger', 'A node graph must begin at an httpRequest node');
    for (const node of nodesOf(scope)) if (node.fields.has('nodeGraph')) checkNode(node, scope, findings.about(node));
  }
}
