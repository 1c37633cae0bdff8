// Assignments and recipients.
import type { z } from 'zod';
import { distinct } from '#kernel';
import { Assignees, Recipients, type People } from '../../../contract/index.js';
import { causeOf, clip } from '../../findings.js';
import { childrenOf, leaf, parent, tagged, textOf, type Element } from './element.js';
import { unlessRewritten, written, type Note, type Part, type Refuse, type Values } from './parts.js';
import { strangersIn } from './schema.js';
import { noteScript } from './scripts.js';

export const ASSIGNMENT_UNSUPPORTED = 'assignment-unsupported';

/** The children that can name a role or a user, the best first. */
const NAMED_BY = {
  role: ['name', 'role-external-reference-code', 'role-id'],
  user: ['user-external-reference-code', 'screen-name', 'email-address', 'user-id'],
};
type Kind = keyof typeof NAMED_BY;

const nameOf = (kind: Kind, { children = [] }: Element): string | undefined =>
  NAMED_BY[kind].map((tag) => textOf(children, tag)).find(Boolean);

const rolesIn = (elements: Element[]): Element[] => tagged(childrenOf(tagged(elements, 'roles')), 'role');

function namesOf(kind: Kind, elements: Element[], note: Note): string[] | undefined {
  const names = elements.flatMap((element) => {
    const name = nameOf(kind, element);
    if (name !== undefined && name === textOf(element.children ?? [], `${kind}-id`)) {
      const predicate = `names a ${kind} by Liferay's id ${clip(name)}, which here means the ${kind} "${clip(name)}"`;
      note('warn', 'liferay-id', predicate);
    } else if (name === undefined && kind === 'role') {
      note('warn', 'ignored-element', 'has a <role> with no name, which is ignored');
    }
    return name ?? [];
  });
  return names.length > 0 ? distinct(names) : undefined;
}

function readPeople(elements: Element[], note: Note): Values {
  const users = tagged(elements, 'user');
  const roles = namesOf('role', rolesIn(elements), note);
  const named = namesOf('user', users, note);
  const initiator = users.some((user) => nameOf('user', user) === undefined && strangersIn(user).length === 0);
  return { ...(roles && { roles }), ...(named && { users: named }), ...(initiator && { initiator }) };
}

/** Whoever was there before an edit keeps their role type, or the way in which they were named. */
function writePeople({ roles, users, initiator }: People, kept: Element[]): Element[] {
  const write = (kind: Kind, names: string[], before: Element[], fresh: (name: string) => Element[]): Element[] => {
    const known = new Map(before.map((element) => [nameOf(kind, element), element]));
    return names.map((name) => known.get(name) ?? parent(kind, fresh(name)));
  };
  const inRoles = write('role', roles, rolesIn(kept), (name) => [leaf('role-type', 'regular'), leaf('name', name)]);
  return [
    ...(roles.length > 0 ? [parent('roles', inRoles)] : []),
    ...write('user', users, tagged(kept, 'user'), (name) => [
      leaf(/^[^@]+@[^.]+\../.test(name) ? 'email-address' : 'screen-name', name),
    ]),
    ...(initiator ? [parent('user', [])] : []),
  ];
}

function parsed<S extends z.ZodType>(
  schema: S,
  native: Values,
  field: string,
  refuse: Refuse,
): z.output<S> | undefined {
  const { data, error } = schema.safeParse(written(native, field) ?? {});
  if (error) refuse(`an invalid "${field}" (${causeOf(error)})`);
  return data;
}

export function assignmentPart(tag: 'assignments' | 'reassignments', field: 'assignees' | 'reassign'): Part {
  const advice = `name roles, users or the initiator instead, in <${tag}> or in "${field}"`;
  return {
    tags: [tag],
    fields: [field],
    read(found, note) {
      const elements = childrenOf(found);
      for (const { children = [] } of tagged(elements, 'scripted-assignment'))
        noteScript(children, 'as its assignment', advice, note, field);
      if (tagged(elements, 'resource-actions').length > 0)
        note(
          'error',
          ASSIGNMENT_UNSUPPORTED,
          `is assigned by a permission in Liferay (<resource-actions>); ${advice}`,
          field,
        );
      return { [field]: readPeople(elements, note) };
    },
    write(values, refuse, kept) {
      const people = parsed(Assignees, values, field, refuse);
      if (people?.excludeInitiator) refuse('"excludeInitiator"');
      const elements = people ? writePeople(people, childrenOf(kept)) : [];
      if (distinct(elements.map((element) => element.tag)).length > 1) refuse('an assignment to both roles and users');
      return [parent(tag, elements)];
    },
    details: unlessRewritten,
  };
}

export const RECIPIENTS: Part = {
  tags: ['recipients'],
  fields: ['to'],
  read(found, note) {
    const elements = childrenOf(found);
    if (elements.length === 0) return {};
    const advice = 'name roles, users or addresses instead, in <recipients> or in "to"';
    for (const { children = [] } of tagged(elements, 'scripted-recipient'))
      noteScript(children, 'as the recipient of a notification', advice, note);
    if (found.some(({ attributes: { receptionType = 'to' } = {} }) => receptionType.toLowerCase() !== 'to'))
      note('warn', 'ignored-element', 'has cc or bcc recipients, who are notified like the others');
    const addresses = distinct(tagged(elements, 'address').flatMap(({ text }) => text ?? []));
    return {
      to: {
        ...readPeople(elements, note),
        ...(tagged(elements, 'assignees').length > 0 && { assignees: true }),
        ...(addresses.length > 0 && { addresses }),
      },
    };
  },
  write(values, refuse, kept) {
    const to = written(values, 'to') === undefined ? undefined : parsed(Recipients, values, 'to', refuse);
    if (!to) return [];
    const elements = [
      ...to.addresses.map((address) => leaf('address', address)),
      ...writePeople(to, childrenOf(kept)),
      ...(to.assignees ? [parent('assignees', [])] : []),
    ];
    // Liferay would send it to the assignees.
    if (elements.length === 0) refuse('a notification for nobody');
    return [parent('recipients', elements)];
  },
  details: unlessRewritten,
};
