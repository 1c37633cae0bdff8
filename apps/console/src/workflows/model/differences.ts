import { isObject } from '#kernel';
import { isFlow, same, withFields, type Fields } from './flow';
import { atField, atPart, entriesOf, keysOf, partsOf, titleOf, WHOLE, type Place } from './parts';

export interface Difference {
  place: Place;
  /** Undefined where it was added. */
  before: unknown;
  /** Undefined where it was removed. */
  after: unknown;
}

/** Without what only says where it is drawn, or what an import keeps for export. */
const meant = (part: Fields | undefined): Fields | undefined =>
  part && withFields(part, { position: undefined, liferay: undefined, nodeGraph: undefined });

export function differences(before: unknown, after: unknown, place = WHOLE): Difference[] {
  if (same(before, after)) return [];
  if (!isObject(before) || !isObject(after)) return [{ place, before, after }];
  const [was, now] = [entriesOf(meant(before) ?? {}), entriesOf(meant(after) ?? {})];
  return keysOf(was, now).flatMap((name) => {
    if (!isFlow(before) || !isFlow(after) || (name !== 'nodes' && name !== 'transitions'))
      return differences(was.get(name), now.get(name), atField(place, name));
    const [old, present] = [partsOf(before, name), partsOf(after, name)];
    return keysOf(present, old).flatMap((key) => {
      const title = titleOf(present.get(key) ?? old.get(key) ?? {}, [after, before]);
      return differences(meant(old.get(key)), meant(present.get(key)), atPart(place, title));
    });
  });
}
