import { invalid, isObject, type Json, type JsonObject } from '#kernel';
import { isEmpty } from '../../../contract/index.js';
import { clip, Findings, nameOf } from '../../findings.js';
import { fromJsonText, isBlank } from '../../written-values.js';
import { exportParam } from './params.js';
import { defined, foreignName, HANDLE_PAIRS, objectIn, sharedType, typeSpelt, TYPES } from './vocabulary.js';

type Refuse = (what: string) => void;

/** Between the nodes of a workflow that was never drawn. */
const SPACING = 300;

function refuser(findings: Findings, subject: string, node?: string): Refuse {
  const fault = `${subject} cannot be exported: the node-graph format has no form for`;
  return (what) => findings.error('export-unsupported', `${fault} ${what}`, { node });
}

function refuseFields(fields: JsonObject, refuse: Refuse): void {
  for (const [name, value] of Object.entries(fields)) if (!isEmpty(fromJsonText(value))) refuse(`"${clip(name)}"`);
}

function objectsIn(list: Json | undefined, name: string, refuse: Refuse): JsonObject[] {
  const items = Array.isArray(list) ? list.filter((item) => isObject(item)) : [];
  if (!isBlank(list) && (!Array.isArray(list) || items.length < list.length))
    refuse(`${name} that are no list of objects`);
  return items;
}

function writeParams(params: JsonObject, wrappers: Json | undefined, refuse: Refuse): JsonObject {
  const kept = new Map((Array.isArray(wrappers) ? wrappers : []).map(objectIn).map(({ param, rest }) => [param, rest]));
  return Object.fromEntries(
    Object.entries(params).map(([name, param]) => {
      const wrapped = exportParam(param);
      if (!wrapped) refuse(`its param "${clip(name)}", whose plain text would be read as a template`);
      return [name, { ...wrapped, ...objectIn(kept.get(name)) }];
    }),
  );
}

function writeNode(node: JsonObject, index: number, prefix: string, findings: Findings): JsonObject {
  const { id, type, label, description, position, params, workflow, approval, tool, nodeGraph, ...others } = node;
  const path = prefix + (typeof id === 'string' ? id : '');
  const named = nameOf({ id: path, label: (typeof label === 'string' && label.trim()) || undefined });
  const refuse = refuser(findings, `The ${named} node`, path);
  const { type: imported, data: keptData, wrappers, ...kept } = objectIn(nodeGraph);
  const shared = sharedType(type);
  const known = shared && TYPES.get(shared);
  const spelling = known ? (typeSpelt(imported) === shared ? imported : known.spellings[0]) : foreignName(type);
  if (spelling === undefined) {
    refuse(typeof type === 'string' ? `the type "${clip(type)}"` : 'a node with no type');
    return {};
  }
  refuseFields(others, refuse);

  const [own, inner] = [fromJsonText(params), fromJsonText(workflow)];
  if (own !== undefined && !isObject(own)) refuse('params that are no object');
  if (inner !== undefined && !isObject(inner)) refuse('a workflow that is no object');
  // An approval and a tool's name mean the same among the params.
  const all = defined({ ...objectIn(own), ...defined({ approval, tool }) });
  const isNew = nodeGraph === undefined;
  const data = defined({
    label,
    description,
    ...(isNew && { handles: known?.handles }),
    ...(isNew && (shared === 'trigger' || shared === 'agent-input') && { isInput: true }),
    ...(isNew && (shared === 'response' || shared === 'agent-output') && { isOutput: true }),
    ...objectIn(keptData),
    params: writeParams(all, wrappers, refuse),
    workflow: isObject(inner) ? writeGraph(objectIn(inner), `${path}/`, refuse, findings) : undefined,
  });
  const placed = position ?? (isNew ? { x: index * SPACING, y: 0 } : undefined);
  return defined({ id, type: spelling, data, position: placed, ...kept });
}

/** A name and a default count only on the nodes that choose an exit, and the format has none of those. */
function writeEdge(transition: JsonObject, refuse: Refuse): JsonObject {
  const { from, to, label, kind, nodeGraph, name: _name, default: _default, ...others } = transition;
  refuseFields(others, (what) => refuse(`${what} on a transition`));
  const pair = HANDLE_PAIRS.find((known) => known.kind === (isBlank(kind) ? undefined : kind));
  if (!pair && foreignName(kind) === undefined) refuse(`a transition of the kind ${clip(JSON.stringify(kind))}`);
  const id = [from, pair?.sourceHandle, to].filter((part) => typeof part === 'string').join('-');
  return defined({
    ...(nodeGraph === undefined ? { id } : objectIn(nodeGraph)),
    source: from,
    target: to,
    ...(pair && { sourceHandle: pair.sourceHandle, targetHandle: pair.targetHandle }),
    label,
  });
}

function writeGraph(definition: JsonObject, prefix: string, refuse: Refuse, findings: Findings): JsonObject {
  const { name, description, roles, nodes, transitions, nodeGraph, ...others } = definition;
  refuseFields(others, refuse);
  return defined({
    name,
    description,
    roles,
    ...objectIn(nodeGraph),
    nodes: objectsIn(nodes, 'nodes', refuse).map((node, index) => writeNode(node, index, prefix, findings)),
    edges: objectsIn(transitions, 'transitions', refuse).map((transition) => writeEdge(transition, refuse)),
  });
}

/** Translates a native definition, valid or not, into a node graph. Throws all that this cannot express. */
export function exportNodeGraph(definition: JsonObject): JsonObject {
  const findings = new Findings();
  const graph = writeGraph(definition, '', refuser(findings, 'The workflow'), findings);
  if (findings.errors.length > 0) throw invalid(findings.errors);
  return graph;
}
