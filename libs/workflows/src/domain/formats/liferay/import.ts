import type { Finding } from '#kernel';
import { actionsIn } from './actions.js';
import { childrenOf, tagged, textOf, type Element } from './element.js';
import { NODE_PARTS, TRANSITION_PARTS, WORKFLOW_PARTS } from './nodes.js';
import { readParts, type Values } from './parts.js';
import { conform, isNodeTag, isTrue } from './schema.js';

export interface Imported {
  definition: Values;
  /** Where in an XML file a finding about the definition belongs. */
  lineOf: (finding: Finding) => number | undefined;
}

const exitsOf = ({ children = [] }: Element): Element[] => childrenOf(tagged(children, 'transitions'));

/** One of a kind that we do not know is still a node, so that it is one error and not several. */
const isNode = (element: Element): boolean => isNodeTag(element.tag) || exitsOf(element).length > 0;

function typeOf(element: Element): string {
  const { tag, children = [] } = element;
  if (tag === 'ask-a-human') return 'task';
  if (tag === 'ai-hub-agent') return 'agent';
  if (tag !== 'state') return isNodeTag(tag) ? tag : `<${tag}>`;
  if (isTrue(textOf(children, 'initial'))) return 'start';
  return exitsOf(element).length === 0 ? 'end' : 'state';
}

function readNode(element: Element): Values {
  const { tag, children = [] } = element;
  const own = children.filter((child) => child.tag !== 'transitions');
  const { id = textOf(own, 'id') ?? '', ...rest } = readParts(NODE_PARTS[isNodeTag(tag) ? tag : 'fork'], own);
  return { id, type: typeOf(element), ...rest };
}

/** The element that a native field came from, and those of its items if it is a list. */
function sourceOf(node: Element, field: string): { whole: Element; items: Element[] } {
  const parts = isNodeTag(node.tag) ? NODE_PARTS[node.tag] : [];
  const tags = parts.find(({ fields }) => fields.includes(field))?.tags ?? [];
  const whole = node.children?.find(({ tag }) => tags.includes(tag));
  if (!whole) return { whole: node, items: [] };
  return { whole, items: field === 'actions' ? actionsIn([whole]) : childrenOf([whole]) };
}

function lineFinder(root: Element, nodes: Element[], ids: unknown[], transitions: Element[]): Imported['lineOf'] {
  // Of two nodes with one name, the second is the fault.
  const byId = new Map(ids.map((id, index) => [id, nodes[index]]));
  // One node may have thousands of findings.
  const sources = new Map<string, ReturnType<typeof sourceOf>>();
  return ({ node: id, field = '' }) => {
    const [, name = '', index] = /^(\w*)(?:\[(\d+)\])?/.exec(field) ?? [];
    if (index && (name === 'nodes' || name === 'transitions')) return { nodes, transitions }[name][Number(index)]?.line;
    const key = JSON.stringify([id, name]);
    const source = sources.get(key) ?? sourceOf(byId.get(id) ?? root, name);
    sources.set(key, source);
    return (source.items[Number(index)] ?? source.whole).line;
  };
}

/** Translates a Liferay file into a native definition, valid or not. */
export function importLiferay(root: Element): Imported {
  conform(root);
  const { children = [] } = root;
  const elements = children.filter(isNode);
  const nodes = elements.map(readNode);
  const transitions = elements.flatMap((element, index) =>
    exitsOf(element).map((exit, _, all) => {
      const { to = '', name = to, ...rest } = readParts(TRANSITION_PARTS, exit.children);
      return { from: nodes[index]?.id, to, name, ...rest, ...(all.length === 1 && { default: true }) };
    }),
  );
  const own = children.filter((child) => !isNode(child));
  const ids = nodes.map(({ id }) => id);
  return {
    definition: { ...readParts(WORKFLOW_PARTS, own), nodes, transitions },
    lineOf: lineFinder(root, elements, ids, elements.flatMap(exitsOf)),
  };
}
