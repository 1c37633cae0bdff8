// Which children each element of Liferay's schema has, and in what order.
import { invalid, type Finding } from '#kernel';
import { clip, nameOf } from '../../findings.js';
import { childrenOf, isName, ROOT, shownLabel, tagged, textOf, type Element } from './element.js';

const NODE = 'name description metadata';
const STANDARD = `${NODE} actions timers`;
const SCRIPT = 'script script-language script-required-contexts';
const MODEL = `${NODE} labels input-variables model-location model-name model-provider out-bound-event-name output-variables parameters prompt rag tools transitions user-message`;
const ACTION = `name description ${SCRIPT} status priority`;
const NOTIFICATION = 'name description template template-language notification-type* recipients*';
const ASSIGNMENTS = 'resource-actions|roles|scripted-assignment|user*';
const TIMER = 'name description delay recurrence blocking timer-actions';

const NODES = {
  state: `${STANDARD} initial labels transitions`,
  condition: `${STANDARD} labels ${SCRIPT} transitions`,
  fork: `${STANDARD} labels transitions`,
  join: `${STANDARD} labels transitions`,
  'join-xor': `${STANDARD} labels transitions`,
  task: `${NODE} actions assignments labels task-forms task-timers transitions`,
  llm: MODEL,
  'ai-decision': MODEL,
  'http-request': `${NODE} labels http-method input-variables output-variables request-body timeout transitions url`,
  service: `${NODE} input-variables java-delegate labels output-variables transitions`,
  'ai-hub-agent': `${NODE} labels agent-definition-external-reference-code timeout transitions`,
  'ask-a-human': `${NODE} input-variables labels output-variables question transitions`,
};
export type NodeTag = keyof typeof NODES;
export const isNodeTag = (tag: string): tag is NodeTag => Object.hasOwn(NODES, tag);

/** These only gather their items. The native format has no place for anything else in them. */
const LISTS = {
  transitions: 'transition*',
  actions: 'action|notification*',
  'task-timers': 'task-timer*',
  'timer-actions': 'timer-action|timer-notification|reassignments*',
  labels: 'label*',
};

/** `a|b*` is any number of either, in any order. An element that is not listed holds text. */
const CHILDREN = {
  [ROOT]: `name description version ${Object.keys(NODES).join('|')}*`,
  ...NODES,
  ...LISTS,
  transition: 'labels name target default',
  action: `${ACTION} execution-type`,
  'timer-action': ACTION,
  notification: `${NOTIFICATION} execution-type`,
  'timer-notification': NOTIFICATION,
  recipients: 'address* roles* scripted-recipient* user* assignees',
  assignments: ASSIGNMENTS,
  reassignments: ASSIGNMENTS,
  'resource-actions': 'resource-action*',
  'scripted-assignment': SCRIPT,
  'scripted-recipient': SCRIPT,
  roles: 'role*',
  role: 'role-external-reference-code role-type role-id name auto-create',
  user: 'user-external-reference-code user-id screen-name email-address',
  timers: 'timer*',
  timer: TIMER,
  'task-timer': TIMER,
  delay: 'duration scale',
  recurrence: 'duration scale',
  'task-forms': 'task-form*',
  'task-form': 'name description form-definition form-reference metadata priority',
  'form-reference': 'company-id form-id form-uuid group-id',
};

const ATTRIBUTES = new Set(['label language-id', 'recipients receptionType']);
const BOOLEANS = new Set(['initial', 'default', 'blocking']);
const MOST_FAULTS = 100;

const PLACES = new Map(
  Object.entries(CHILDREN).map(([tag, order]) => {
    const places = order.split(' ').flatMap((group, rank) => {
      const names = group.replace('*', '').split('|');
      return names.map((name) => [name, { rank, repeats: group.endsWith('*') }] as const);
    });
    return [tag, new Map(places)];
  }),
);

/** A copy in the schema's order, with what the schema does not know last, and with no line numbers. */
export function inOrder({ tag, attributes, text, children = [] }: Element): Element {
  const rankOf = (child: Element): number => PLACES.get(tag)?.get(child.tag)?.rank ?? Number.MAX_SAFE_INTEGER;
  const sorted = children.map(inOrder).sort((a, b) => rankOf(a) - rankOf(b));
  return {
    tag,
    ...(attributes && { attributes }),
    ...(text && { text }),
    ...(sorted.length > 0 && { children: sorted }),
  };
}

/** The tags within an element that the schema does not have in their place. */
export function strangersIn({ tag, children = [] }: Element): string[] {
  return children.flatMap((child) => (PLACES.get(tag)?.has(child.tag) ? strangersIn(child) : [child.tag]));
}

type Fault = (predicate: string, at: Element) => void;

function checkNames(element: Element, fault: Fault): void {
  const odd = [element.tag, ...Object.keys(element.attributes ?? {})].find((name) => !isName(name));
  if (odd !== undefined) fault(`has "${clip(odd)}", which is no name in Liferay's schema`, element);
  for (const child of element.children ?? []) checkNames(child, fault);
}

function conformElement(element: Element, faultIn: (element: Element) => Fault): void {
  // Liferay's manual wraps them so, though its schema does not.
  const [only, ...others] = element.tag === 'reassignments' ? (element.children ?? []) : [];
  if (only?.tag === 'assignments' && others.length === 0) Object.assign(element, only, { tag: element.tag });
  const { tag, attributes = {}, text, children = [] } = element;
  const fault = faultIn(element);
  const places = PLACES.get(tag);
  for (const name of Object.keys(attributes).filter((key) => !ATTRIBUTES.has(`${tag} ${key}`)))
    fault(`has the unknown attribute "${clip(name)}" on <${tag}>`, element);
  if (!places) {
    if (children[0]) fault(`has elements in <${tag}>, which takes text; put that in a CDATA section`, children[0]);
    if (BOOLEANS.has(tag) && text && !/^(true|false|0|1)$/i.test(text))
      fault(`must have true or false in <${tag}>`, element);
    return;
  }
  if (text) fault(`has text in <${tag}>, which takes only elements`, element);

  for (const child of children) {
    const lower = child.tag.toLowerCase();
    if (places.has(lower) || lower === 'id') child.tag = lower;
  }
  // DXP's source view spells a name so.
  const id = children.find((child) => child.tag === 'id');
  if (id && tag !== 'role' && places.has('name') && !children.some((child) => child.tag === 'name')) id.tag = 'name';

  const seen = new Set<string>();
  for (const child of children) {
    const place = places.get(child.tag);
    if (place) conformElement(child, tag === ROOT ? () => faultIn(child) : () => fault);
    else if (Object.hasOwn(LISTS, tag)) fault(`has the unknown element <${clip(child.tag)}> in <${tag}>`, child);
    else checkNames(child, fault);
    if (place?.repeats === false && seen.has(child.tag)) fault(`has <${child.tag}> twice in <${tag}>`, child);
    seen.add(child.tag);
  }
}

/** Mends a name's spelling in place, and refuses a shape that no native definition could keep, not even a draft. */
export function conform(root: Element): void {
  if (root.tag.toLowerCase() === ROOT) root.tag = ROOT;
  else {
    const message = `The root element is <${clip(root.tag)}>; that of a Liferay workflow is <${ROOT}>`;
    throw invalid([{ code: 'unsupported-format', message, line: root.line }]);
  }
  const faults: Finding[] = [];
  conformElement(root, ({ tag, children = [] }) => (predicate, { line }) => {
    if (faults.length === MOST_FAULTS) return;
    const id = isNodeTag(tag) ? (textOf(children, 'name') ?? textOf(children, 'id')) : undefined;
    const label = shownLabel(childrenOf(tagged(children, 'labels')))?.text;
    const subject = id === undefined ? 'The workflow' : `The ${nameOf({ id, label })} node`;
    faults.push({ code: 'invalid-element', message: `${subject} ${predicate}`, node: id && clip(id), line });
  });
  if (faults.length > 0) throw invalid(faults);
}

export const isTrue = (text: string | undefined): boolean => /^(true|1)$/i.test(text ?? '');
