// The actions of a node or of a timer.
import { CONTENT_STATUSES, Moment } from '../../../contract/index.js';
import { clip } from '../../findings.js';
import { childrenOf, leaf, parent, tagged, textOf, type Element } from './element.js';
import { NOTIFICATION } from './notifications.js';
import { itemsIn, keptPart, readParts, textIn, textPart, writeParts, type Part, type Values } from './parts.js';
import { assignmentPart } from './people.js';
import { noteScript, SCRIPT_TAGS, statusesOf } from './scripts.js';

export const EMPTY_SCRIPT = 'empty-script';

const STATUS: Part = {
  tags: ['status', ...SCRIPT_TAGS],
  fields: ['status'],
  read(found, note) {
    const code = textOf(found, 'status');
    if (statusesOf(found)?.length !== 0) {
      const advice = 'set a "status" (<status> in the file), or do its work in a Service or HTTP Request node';
      noteScript(found, 'in an action', advice, note);
    } else if (code === undefined && found.length > 0) {
      note('warn', EMPTY_SCRIPT, 'has an action with an empty script, which does nothing');
    }
    return { status: CONTENT_STATUSES.find((_, index) => String(index) === code) ?? code };
  },
  write(values, refuse) {
    const status = textIn(values, 'status', refuse);
    const code = CONTENT_STATUSES.findIndex((each) => each === status);
    return status === undefined ? [] : [leaf('status', code < 0 ? status : String(code))];
  },
};

const executionType = (moment: string): string => `on${moment.charAt(0).toUpperCase()}${moment.slice(1)}`;

const MOMENT: Part = {
  tags: ['execution-type'],
  fields: ['on'],
  read(found) {
    const type = textOf(found, 'execution-type') ?? 'onEntry';
    return { on: Moment.options.find((moment) => `on${moment}` === type.toLowerCase()) ?? type };
  },
  write(values, refuse) {
    const on = textIn(values, 'on', refuse) ?? 'entry';
    return [leaf('execution-type', Moment.safeParse(on).success ? executionType(on) : on)];
  },
};

const ACTION = [
  textPart('name', 'name', 'required'),
  textPart('description', 'description'),
  STATUS,
  keptPart('priority'),
];

const PARTS = {
  action: [...ACTION, MOMENT],
  notification: [...NOTIFICATION, MOMENT],
  'timer-action': ACTION,
  'timer-notification': NOTIFICATION,
  reassignments: [assignmentPart('reassignments', 'reassign')],
};
type Tag = keyof typeof PARTS;

const isAction = ({ tag }: Element): boolean => tag === 'action' || tag === 'timer-action';
const priorityOf = ({ children = [] }: Element): number => Number(textOf(children, 'priority')) || 0;

/** Liferay runs actions by priority, the lowest first. Notifications keep their places. */
function byPriority(items: Element[]): Element[] {
  const actions = items.filter(isAction).sort((a, b) => priorityOf(a) - priorityOf(b));
  let next = 0;
  return items.map((item) => (isAction(item) ? (actions[next++] ?? item) : item));
}

/** A script that only sets statuses becomes one action for each. */
function withoutScript(item: Element): Element[] {
  const { children = [] } = item;
  const statuses = isAction(item) && tagged(children, 'status').length === 0 ? statusesOf(children) : undefined;
  if (!statuses?.length) return [item];
  const rest = children.filter((child) => !SCRIPT_TAGS.includes(child.tag));
  const repeated = ['name', 'priority', 'execution-type'].flatMap((name) =>
    tagged(rest, name).map(({ text = '' }) => leaf(name, clip(text))),
  );
  return statuses.map((status, index) => ({
    ...item,
    children: [...(index === 0 ? rest : repeated), leaf('status', String(CONTENT_STATUSES.indexOf(status)))],
  }));
}

/** One element for each entry of the native list. */
export const actionsIn = (lists: Element[]): Element[] => byPriority(childrenOf(lists).flatMap(withoutScript));

/** Where the native list was put in another order, its priorities would undo that. */
function inOwnOrder(items: Element[]): Element[] {
  if (byPriority(items).every((item, index) => item === items[index])) return items;
  return items.map(({ tag, children = [] }) =>
    parent(
      tag,
      children.filter((child) => child.tag !== 'priority'),
    ),
  );
}

function listPart(tag: 'actions' | 'timer-actions', tagOf: (item: Values) => Tag): Part {
  return {
    tags: [tag],
    fields: ['actions'],
    partsOfItem: (item) => PARTS[tagOf(item)],
    read(found) {
      const actions = actionsIn(found).map((item) =>
        readParts(PARTS[item.tag as Tag], item.tag === 'reassignments' ? [item] : item.children),
      );
      return actions.length > 0 ? { actions } : {};
    },
    write(values, refuse) {
      const items = itemsIn(values, 'actions', refuse).flatMap((item) => {
        const own = tagOf(item);
        // On another deed than a notification, these are only a form's defaults.
        const children = writeParts(PARTS[own], item, refuse, ['language', 'channels']);
        return own === 'reassignments' ? children : [parent(own, children)];
      });
      return items.length > 0 || tag === 'timer-actions' ? [parent(tag, inOwnOrder(items))] : [];
    },
  };
}

export const ACTIONS = listPart('actions', ({ notify }) => (notify === undefined ? 'action' : 'notification'));

export const TIMER_ACTIONS = listPart('timer-actions', ({ notify, reassign }) => {
  if (reassign !== undefined) return 'reassignments';
  return notify === undefined ? 'timer-action' : 'timer-notification';
});
