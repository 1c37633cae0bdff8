import type { Deed, Moment, Notice, TemplatePart } from '#contract/workflows';
import { distinct, LIMITS, wholeCharacters, type Json } from '#kernel';
import type { StepContext } from '../nodes/executor.js';
import { valueOf } from '../nodes/substitution.js';
import { asText } from '../text.js';
import { audienceOf, includes } from './audience.js';
import type { Audience, Cue, PeopleDecision } from './events.js';
import { holdersOf } from './task.js';

const beginnings = new WeakMap<object, string>();

/** Templates may ask about a value thousands of times, and writing a large one as JSON holds the event loop. */
function beginningOf(value: Json): string {
  if (typeof value !== 'object' || value === null) return asText(value);
  // A slice would keep the whole text alive; a clone does not.
  const text = beginnings.get(value) ?? structuredClone(asText(value).slice(0, LIMITS.noteLength + 1));
  beginnings.set(value, text);
  return text;
}

/** Liferay's templates use these names. All but `entryType` are ours alone, so that no input can pose as a person. */
function textOf({ state, node }: StepContext, name: string): string {
  const { start, lastWord } = state;
  if (name === 'userName') return lastWord?.userName ?? start.data.people?.initiator ?? start.data.user;
  if (name === 'taskComments') return lastWord?.comment ?? '';
  if (name === 'taskName') return node.label ?? node.id;
  return beginningOf(valueOf(state, name)?.value ?? (name === 'entryType' ? 'request' : ''));
}

function render(context: StepContext, parts: readonly TemplatePart[], most: number): string {
  let text = '';
  for (const part of parts) {
    if (typeof part === 'string') text += part;
    else if ('name' in part) text += textOf(context, part.name);
    else text += render(context, textOf(context, part.ifSet) ? part.yes : part.no, most);
    if (text.length > most) return `${wholeCharacters(text.slice(0, most - 1))}…`;
  }
  return text;
}

function recipientsOf({ state: { start }, step: { task } }: StepContext, { to }: Notice): Audience {
  const named = audienceOf(to, start);
  if (!to.assignees || !task) return named;
  const { roles, users, excluded } = holdersOf(task);
  const isNamedToo = excluded !== undefined && includes(named, { id: excluded, roles: [] });
  return {
    roles: distinct([...roles, ...named.roles]),
    users: distinct([...users, ...named.users]),
    excluded: isNamedToo ? undefined : excluded,
  };
}

/** The event of the first of these deeds that the step has not done since the cue. */
export function nextDeed(context: StepContext, deeds: readonly Deed[], on: Cue): PeopleDecision | undefined {
  const { state, step } = context;
  const deed = deeds[step.acted?.get(on) ?? 0];
  if (!deed) return undefined;
  const where = { node: step.node, step: step.id };
  if ('status' in deed) return { type: 'StatusChanged', ...where, facts: { on, contentStatus: deed.status } };
  if ('reassign' in deed)
    return { type: 'TaskEscalated', ...where, facts: { on, ...audienceOf(deed.reassign, state.start) } };
  const { subject, text, to, channels } = deed.notify;
  return {
    type: 'NotificationIssued',
    ...where,
    facts: { on, channels, ofTask: step.task && true, ...recipientsOf(context, deed.notify) },
    data: {
      subject: render(context, subject, LIMITS.titleLength),
      text: render(context, text, LIMITS.noteLength),
      addresses: to.addresses.length > 0 ? to.addresses : undefined,
    },
  };
}

export function nextAction(context: StepContext, moment: Moment): PeopleDecision | undefined {
  const { settings } = context.node;
  if (!('actions' in settings) || !settings.actions) return undefined;
  return nextDeed(
    context,
    settings.actions.filter(({ on }) => on === moment),
    moment,
  );
}
