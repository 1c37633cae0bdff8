import { isObject, LIMITS, Roles, type JsonObject } from '#kernel';
import { NODE_TYPES, snakeCase, type NodeType } from '../../contract/index.js';
import { causeOf, clip, type Findings, type NodeFindings } from '../findings.js';
import type { ModelNode, ModelTransition, WorkflowModel } from '../model.js';
import { isBlank } from '../written-values.js';
import { foreignName, TYPES } from './node-graph/vocabulary.js';

const WORKFLOW_FIELDS = new Set(['nodes', 'transitions', 'roles', 'name', 'description', 'liferay', 'nodeGraph']);
const NODE_FIELDS = new Set(['id', 'type', 'label', 'description', 'position']);
const TRANSITION_FIELDS = new Set(['from', 'to', 'name', 'label', 'default', 'kind', 'liferay', 'nodeGraph']);

const isText = (value: unknown): value is string => typeof value === 'string' && !isBlank(value);

function readType(type: unknown, report: NodeFindings): NodeType | undefined {
  const name = isText(type) ? snakeCase(type).replaceAll('_', '-') : '';
  if (Object.hasOwn(NODE_TYPES, name)) return name as NodeType;
  const foreign = foreignName(type);
  const fault = isText(type) ? `has the unknown type "${clip(foreign ?? type)}"` : 'must have a type';
  const known = foreign ? [...TYPES.values()].map(({ spellings }) => spellings[0]) : Object.keys(NODE_TYPES);
  report.error('unknown-node-type', `${fault}; use one of ${known.join(', ')}`, 'type');
  return undefined;
}

function readNode(entry: unknown, index: number, findings: Findings): ModelNode[] {
  if (!isObject(entry) || !isText(entry.id)) {
    const field = `nodes[${index}]`;
    findings.error('invalid-node', `${field} must be an object with an id, as text`, { field });
    return [];
  }
  const { id, position } = entry;
  const label = isText(entry.label) ? entry.label.trim() : undefined;
  const report = findings.about({ id, label });
  if (label === undefined && !isBlank(entry.label))
    report.error('invalid-node', 'must have text as its label', 'label');
  const placed = isObject(position) && typeof position.x === 'number' && typeof position.y === 'number';
  if (!placed && !isBlank(position)) {
    report.warn('invalid-position', 'has a position without the numbers x and y, which is ignored', 'position');
  }
  const fields = new Map(Object.entries(entry).filter(([name]) => !NODE_FIELDS.has(name)));
  const description = isText(entry.description) ? entry.description.trim() : undefined;
  return [{ id, label, description, type: readType(entry.type, report), fields }];
}

function readTransition(entry: unknown, index: number, findings: Findings): ModelTransition[] {
  const path = `transitions[${index}]`;
  if (!isObject(entry)) {
    findings.error('invalid-transition', `${path} must be an object with "from" and "to"`, { field: path });
    return [];
  }
  // An end that is missing names no node, and is reported as such with the flow.
  const from = isText(entry.from) ? entry.from : '';
  const to = isText(entry.to) ? entry.to : '';
  const name = isText(entry.name) ? entry.name : to || path;
  const label = isText(entry.label) ? entry.label.trim() : undefined;
  const subject = `The ${clip(label ?? name)} transition`;
  const at = (field: string) => ({ node: from || undefined, field: `${path}.${field}` });

  for (const field of ['from', 'to', 'name', 'label']) {
    if (isText(entry[field]) || isBlank(entry[field])) continue;
    findings.error('invalid-transition', `${subject} must have text as its "${field}"`, at(field));
  }
  // A name goes into event headers and, like a label, to the model. One taken from its target is checked as that node's id.
  for (const [field, text] of Object.entries({ name: name === to ? '' : name, label })) {
    if ((text?.length ?? 0) <= LIMITS.nameLength) continue;
    findings.error(
      'invalid-transition',
      `${subject} has a ${field} of more than ${LIMITS.nameLength} characters`,
      at(field),
    );
  }
  if (typeof entry.default !== 'boolean' && !isBlank(entry.default)) {
    findings.error('invalid-transition', `${subject} must have true or false as its "default"`, at('default'));
  }
  const kind = entry.kind === 'tool' || entry.kind === 'subagent' ? entry.kind : undefined;
  const handles = foreignName(entry.kind);
  if (handles) {
    const fault = `joins the handles ${clip(handles)}; use outputs → inputs, agents → agent or tools → tool`;
    findings.error('unknown-handles', `The edge from ${clip(from)} to ${clip(to)} ${fault}`, at('kind'));
  } else if (!kind && !isBlank(entry.kind))
    findings.error('invalid-transition', `${subject} must have "tool" or "subagent" as its "kind"`, at('kind'));
  for (const field of Object.keys(entry).filter((key) => !TRANSITION_FIELDS.has(key))) {
    findings.warn('unknown-field', `${subject} has the unknown field "${clip(field)}", which is ignored`, at(field));
  }
  return [{ from, to, name, label, path, kind, default: entry.default === true }];
}

function readList(definition: JsonObject, field: 'nodes' | 'transitions', findings: Findings): unknown[] | undefined {
  const list = definition[field] ?? [];
  if (!Array.isArray(list)) {
    findings.error('invalid-field', `The workflow's ${field} must be a list`, { field });
  } else if (list.length > LIMITS[field]) {
    const message = `The workflow has ${list.length} ${field}; the limit is ${LIMITS[field]}`;
    findings.error(`too-many-${field}`, message, { field });
  } else {
    return list;
  }
  return undefined;
}

function readRoles(given: unknown, findings: Findings): string[] | null {
  // One more than the limit is enough to be refused.
  const roles = Roles.nullish().safeParse(Array.isArray(given) ? given.slice(0, LIMITS.listLength + 1) : given);
  if (roles.success) return roles.data ?? null;
  const message = `The workflow's roles must be a list of role names (${causeOf(roles.error)})`;
  findings.error('invalid-field', message, { field: 'roles' });
  return null;
}

/** Undefined when the lists themselves are refused, since every other finding would then mislead. */
export function readNative(definition: JsonObject, findings: Findings): WorkflowModel | undefined {
  for (const field of Object.keys(definition).filter((key) => !WORKFLOW_FIELDS.has(key))) {
    findings.warn('unknown-field', `The workflow has the unknown field "${clip(field)}", which is ignored`, { field });
  }
  const roles = readRoles(definition.roles, findings);
  const nodes = readList(definition, 'nodes', findings);
  const transitions = readList(definition, 'transitions', findings);
  if (!nodes || !transitions) return undefined;
  return {
    nodes: nodes.flatMap((entry, index) => readNode(entry, index, findings)),
    transitions: transitions.flatMap((entry, index) => readTransition(entry, index, findings)),
    roles,
  };
}
