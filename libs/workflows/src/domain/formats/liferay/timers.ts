import { millisecondsOf } from '../../durations.js';
import { TIMER_ACTIONS } from './actions.js';
import { childrenOf, leaf, parent, tagged, textOf, type Element } from './element.js';
import { itemsIn, readParts, textPart, writeParts, type Part, type Refuse } from './parts.js';
import { isTrue } from './schema.js';

const SCALES = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'];
/** Months and years have no fixed length, so they are written only where the author wrote them. */
const FIXED_SCALES = SCALES.slice(2);

function readDelay(found: Element[], tag: string): string | undefined {
  const children = childrenOf(tagged(found, tag));
  if (children.length === 0) return undefined;
  const duration = textOf(children, 'duration') ?? '?';
  const amount = /^\+?[\d.]+(e[+-]?\d+)?$/i.test(duration) ? Number(duration) : duration;
  return `${amount} ${textOf(children, 'scale')?.toLowerCase().replace(/s$/, '') ?? '?'}`;
}

function amountAndScale(given: unknown): [amount: string, scale: string] | undefined {
  if (typeof given !== 'string' && typeof given !== 'number') return undefined;
  const [, amount = '', named] = /^(\S+) (\w+?)s?$/.exec(String(given).trim().toLowerCase()) ?? [];
  if (named && SCALES.includes(named)) return [amount, named];
  const ms = millisecondsOf(given);
  if (ms === undefined) return undefined;
  const lengthOf = (scale: string): number => millisecondsOf(`1 ${scale}`) ?? NaN;
  const scale = FIXED_SCALES.find((each) => ms > 0 && ms % lengthOf(each) === 0) ?? 'second';
  return [String(ms / lengthOf(scale)), scale];
}

function writeDelay(tag: string, given: unknown, refuse: Refuse): Element[] {
  if (given === undefined) return [];
  const [amount, scale = ''] = amountAndScale(given) ?? [];
  if (amount === undefined) refuse('a timer whose time is invalid');
  return [parent(tag, [leaf('duration', amount ?? ''), leaf('scale', scale)])];
}

const TIMES: Part = {
  tags: ['delay', 'recurrence', 'blocking'],
  fields: ['after', 'every'],
  read(found, note) {
    const blocks = isTrue(textOf(found, 'blocking'));
    if (blocks) note('warn', 'ignored-element', 'has a blocking timer, which fires once and holds nothing up');
    return { after: readDelay(found, 'delay'), every: blocks ? undefined : readDelay(found, 'recurrence') };
  },
  write: ({ after, every }, refuse) => [
    ...writeDelay('delay', after, refuse),
    ...writeDelay('recurrence', every, refuse),
  ],
};

const TIMER = [textPart('name', 'name', 'required'), textPart('description', 'description'), TIMES, TIMER_ACTIONS];

export const TASK_TIMERS: Part = {
  tags: ['task-timers'],
  fields: ['timers'],
  partsOfItem: () => TIMER,
  read(found) {
    const timers = childrenOf(found).map(({ children }) => readParts(TIMER, children));
    return timers.length > 0 ? { timers } : {};
  },
  write(values, refuse) {
    const timers = itemsIn(values, 'timers', refuse).map((timer) =>
      parent('task-timer', writeParts(TIMER, timer, refuse)),
    );
    return timers.length > 0 ? [parent('task-timers', timers)] : [];
  },
};
