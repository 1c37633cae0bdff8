import { invalid, type JsonObject } from '#kernel';
import { clip, Findings, nameOf } from '../../findings.js';
import { isBlank } from '../../written-values.js';
import { parent, ROOT, ROOT_ATTRIBUTES, type Element } from './element.js';
import { NODE_PARTS, tagOf, TRANSITION_PARTS, WORKFLOW_PARTS } from './nodes.js';
import { itemsIn, writeParts, type Refuse, type Values } from './parts.js';
import { inOrder } from './schema.js';
import { unwritableIn } from './xml.js';

function checked(element: Element, refuse: Refuse): Element {
  const character = unwritableIn(element);
  if (character) refuse(`the character ${character}, which XML cannot hold`);
  return element;
}

function writeTransitions(exits: Values[], refuse: Refuse): Element[] {
  const transitions = exits.map((exit) => {
    // Liferay has no rule that a node's only transition is its default.
    const said = {
      ...exit,
      name: isBlank(exit.name) ? exit.to : exit.name,
      ...(exits.length === 1 && { default: true }),
    };
    return parent('transition', writeParts(TRANSITION_PARTS, said, refuse, ['from']));
  });
  return exits.length > 0 ? [parent('transitions', transitions)] : [];
}

function writeNode(node: Values, exits: Values[], refuse: Refuse): Element[] {
  const tag = tagOf(node);
  if (!tag) {
    refuse(typeof node.type === 'string' ? `the type "${clip(node.type)}"` : 'a node with no type');
    return [];
  }
  if (node.type === 'end' && exits.length > 0) refuse('an end with an outgoing transition');
  const children = [...writeParts(NODE_PARTS[tag], node, refuse, ['type']), ...writeTransitions(exits, refuse)];
  return [checked(parent(tag, children), refuse)];
}

/** Translates a native definition, valid or not, into Liferay's elements. Throws all that they cannot express. */
export function exportLiferay(definition: JsonObject): Element {
  const findings = new Findings();
  const refuser =
    (subject: string, node?: string): Refuse =>
    (what) =>
      findings.error('export-unsupported', `${subject} cannot be exported: Liferay's format has no form for ${what}`, {
        node,
      });
  const refuse = refuser('The workflow');

  const exits = new Map<unknown, Values[]>();
  for (const transition of itemsIn(definition, 'transitions', refuse))
    if (!exits.get(transition.from)?.push(transition)) exits.set(transition.from, [transition]);
  const nodes = itemsIn(definition, 'nodes', refuse).flatMap((node) => {
    const id = typeof node.id === 'string' ? node.id : '';
    const label = typeof node.label === 'string' && !isBlank(node.label) ? node.label.trim() : undefined;
    const own = exits.get(node.id) ?? [];
    exits.delete(node.id);
    return writeNode(node, own, refuser(`The ${nameOf({ id, label })} node`, id));
  });
  if (exits.size > 0) refuse('a transition that starts at no node');
  // No roles at all bars everyone, which is not the same as leaving them out.
  if (!isBlank(definition.roles)) refuse('"roles"');
  const own = writeParts(WORKFLOW_PARTS, definition, refuse, ['nodes', 'transitions', 'roles']);
  checked(parent(ROOT, own), refuse);

  if (findings.errors.length > 0) throw invalid(findings.errors);
  return inOrder({ tag: ROOT, attributes: ROOT_ATTRIBUTES, children: [...own, ...nodes] });
}
