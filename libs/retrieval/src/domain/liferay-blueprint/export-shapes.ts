import { isObject, LIMITS, type Json, type JsonObject } from '#kernel';
import { refusal, shown } from './refusals.js';

const MOST_LISTED = 20;
const NATIVE = ['types', 'filters', 'boosts'];
const FORMS = [
  NATIVE,
  ['items'],
  ['sxpElement', 'configurationEntry'],
  ['elementDefinition'],
  ['configuration', 'elementInstances'],
];

const isInstance = (item: Json): boolean => isObject(item) && ('sxpElement' in item || 'configurationEntry' in item);

export function titleOf(thing: Json | undefined): string | undefined {
  if (!isObject(thing)) return undefined;
  const { title, title_i18n: titles, externalReferenceCode } = thing;
  const translations = [title, titles].flatMap((t) => (isObject(t) ? [t.en_US, t['en-US'], ...Object.values(t)] : t));
  const texts = [...translations, externalReferenceCode].filter((text) => typeof text === 'string');
  return texts
    .find((text) => text.trim())
    ?.trim()
    .slice(0, LIMITS.titleLength);
}

function choose(code: string, items: Json[]): Json {
  const codes = items.map((item) => (isObject(item) ? item.externalReferenceCode : undefined));
  const [chosen, another] = items.length === 1 ? items : items.filter((_, n) => codes[n] === code);
  if (chosen !== undefined && another === undefined) return chosen;
  if (items.length === 0) throw refusal('not-a-blueprint', 'The list holds no blueprint');
  const listed = codes.slice(0, MOST_LISTED).map(shown).join(', ') + (codes.length > MOST_LISTED ? ', …' : '');
  throw refusal(
    'ambiguous-export',
    `The list has ${items.length} entries, so exactly one must have the externalReferenceCode ${shown(code)}. Theirs are ${listed}`,
  );
}

/** Each form is read in its own way, so in a mixture the filters of all but one would be lost. */
function unmixed(thing: Json): Json {
  if (!isObject(thing)) return thing;
  const [form, another] = FORMS.flatMap((keys) => keys.find((key) => key in thing) ?? []);
  if (another === undefined && !NATIVE.some((key) => key === form)) return thing;
  const cause = another ? `"${form}" cannot stand beside "${another}"` : `"${form}" has no place in a Liferay export`;
  throw refusal('not-a-blueprint', `${cause}. Send either one export, or one object with types, filters and boosts`);
}

function asBlueprint(one: Json): JsonObject {
  if (isObject(one)) {
    if (isInstance(one)) return { title: titleOf(one.sxpElement) ?? null, elementInstances: [one] };
    if ('elementDefinition' in one) {
      const { uiConfigurationValues = null, ...sxpElement } = one;
      return { title: titleOf(one) ?? null, elementInstances: [{ sxpElement, uiConfigurationValues }] };
    }
    if ('uiConfiguration' in one && !('elementInstances' in one))
      return { elementInstances: [{ sxpElement: { elementDefinition: one } }] };
    if ('configuration' in one || 'elementInstances' in one) return one;
    if (Object.keys(one).some((key) => key.endsWith('Configuration'))) return { configuration: one };
  }
  throw refusal('not-a-blueprint', 'A Liferay export needs configuration, elementInstances or elementDefinition');
}

/** Whatever Liferay exported, as one blueprint, and how many others the file holds. */
export function blueprintIn(code: string, file: Json): { blueprint: JsonObject; passedOver: number } {
  const list = isObject(file) ? file.items : file;
  if (!Array.isArray(list)) return { blueprint: asBlueprint(unmixed(file)), passedOver: 0 };
  unmixed(file);
  if (list.length > 0 && list.every(isInstance)) return { blueprint: { elementInstances: list }, passedOver: 0 };
  return { blueprint: asBlueprint(unmixed(choose(code, list))), passedOver: list.length - 1 };
}
