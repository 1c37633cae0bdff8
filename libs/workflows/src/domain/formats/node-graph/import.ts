// What has no native field is kept under `nodeGraph`, for the export and for check.ts.
import { invalid, isObject, LIMITS, type Json, type JsonObject } from '#kernel';
import { isEmpty } from '../../../contract/index.js';
import { clip } from '../../findings.js';
import { fromJsonText, isBlank } from '../../written-values.js';
import { importParam } from './params.js';
import { defined, FOREIGN, HANDLE_PAIRS, objectIn, plainName, typeSpelt } from './vocabulary.js';

const hasData = (node: unknown): boolean => isObject(node) && 'data' in node;

function isNodeGraph({ nodes, edges, transitions }: JsonObject): boolean {
  const anyData = Array.isArray(nodes) && nodes.some(hasData);
  return transitions === undefined ? anyData || edges !== undefined : anyData && Array.isArray(edges);
}

/** What is no list, or no object in it, stays for validation to name. */
const each = (list: Json | undefined, read: (entry: JsonObject) => JsonObject): Json | undefined =>
  Array.isArray(list) ? list.map((entry) => (isObject(entry) ? read(entry) : entry)) : list;

const unlessEmpty = (value: Json): Json | undefined => (isEmpty(value) ? undefined : value);

function readParams(written: Json | undefined): { params?: Json; wrappers?: Json } {
  const all = fromJsonText(written);
  if (!isObject(all)) return { params: isEmpty(all) ? undefined : written };
  const read = Object.entries(all as JsonObject).map(([name, value]) => ({ name, ...importParam(value) }));
  return {
    params: unlessEmpty(Object.fromEntries(read.map(({ name, param }) => [name, param]))),
    wrappers: unlessEmpty(read.filter(({ rest }) => !isEmpty(rest)).map(({ name, rest }) => ({ param: name, rest }))),
  };
}

function readInner(workflow: Json | undefined): Json | undefined {
  return isObject(workflow) ? importNodeGraphs(workflow) : workflow;
}

function readNode({ id, type, position, data, ...outer }: JsonObject): JsonObject {
  const { label, description, params: written, workflow, ...rest } = objectIn(data);
  const { params, wrappers } = readParams(written);
  return defined({
    id,
    type: typeSpelt(type) ?? (typeof type === 'string' && !isBlank(type) ? FOREIGN + type : undefined),
    label,
    description,
    position,
    params,
    workflow: readInner(workflow),
    nodeGraph: defined({ ...outer, type, data: unlessEmpty(isObject(data) ? rest : (data ?? null)), wrappers }),
  });
}

function readEdge({ source, target, label, sourceHandle, targetHandle, ...rest }: JsonObject): JsonObject {
  // React Flow leaves both out where a node has one handle on each side.
  const pair = HANDLE_PAIRS.find(
    (known) =>
      (isBlank(sourceHandle) && isBlank(targetHandle)) ||
      (known.sourceHandle === plainName(sourceHandle) && known.targetHandle === plainName(targetHandle)),
  );
  const named = [sourceHandle, targetHandle].map((handle) => JSON.stringify(handle ?? null)).join(' → ');
  return defined({
    from: source,
    to: target,
    label,
    kind: pair ? pair.kind : FOREIGN + named,
    nodeGraph: defined({ ...rest, ...(!pair && { sourceHandle, targetHandle }) }),
  });
}

/** A group that is pasted into a native workflow, or only its inner graph. */
function readPasted(node: JsonObject): JsonObject {
  if (hasData(node) && typeSpelt(node.type) === 'ai-agent') return readNode(node);
  return isObject(node.workflow) ? { ...node, workflow: importNodeGraphs(node.workflow) } : node;
}

/** Counts every graph within, so that a file far past the limits costs no translation. */
function refuseExcess(definition: JsonObject): void {
  const graphs = [definition];
  const counts = { nodes: 0, transitions: 0 };
  for (const { nodes, edges } of graphs) {
    counts.transitions += Array.isArray(edges) ? edges.length : 0;
    counts.nodes += Array.isArray(nodes) ? nodes.length : 0;
    const field = (['nodes', 'transitions'] as const).find((name) => counts[name] > LIMITS[name]);
    if (field) {
      const message = `With its groups the node graph has more than ${LIMITS[field]} ${field === 'nodes' ? field : 'edges'}`;
      throw invalid([{ code: `too-many-${field}`, message, field }]);
    }
    for (const { id, type, data } of (Array.isArray(nodes) ? nodes : []).map(objectIn)) {
      const { workflow, params } = objectIn(data);
      if (typeSpelt(type) !== 'ai-agent' && Object.keys(objectIn(fromJsonText(params))).length > LIMITS.params) {
        const message = `The node ${clip(JSON.stringify(id ?? null))} has more than ${LIMITS.params} params`;
        throw invalid([{ code: 'invalid-params', message, field: 'params' }]);
      }
      if (isObject(workflow)) graphs.push(workflow);
    }
  }
}

/** Translates a node graph, or those within a native definition, into the native format, valid or not. */
export function importNodeGraphs(definition: JsonObject): JsonObject {
  if (!isNodeGraph(definition)) return defined({ ...definition, nodes: each(definition.nodes, readPasted) });
  refuseExcess(definition);
  const { name, description, roles, nodes, edges = [], ...rest } = definition;
  return defined({
    name,
    description,
    roles,
    nodes: each(nodes, readNode),
    transitions: each(edges, readEdge),
    nodeGraph: rest,
  });
}
