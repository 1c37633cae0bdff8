import { isObject, ownField, type Json, type JsonObject } from '#kernel';
import { instantOf } from '../instants.js';
import type { Budget } from './budget.js';
import { isBlank, listOf, objectOf, shown, Unsupported } from './refusals.js';

const VARIABLE = /\$\{([^${}]*)\}/g;
const WHOLE_VARIABLE = /^\$\{([^${}]*)\}$/;
const SETTING = 'configuration.';

export const SIGNED_IN = 'user.is_signed_in';

/** Refuses text that still holds a variable. */
export function requireFilled(value: Json | undefined): void {
  const [variable] = (typeof value === 'string' && value.match(VARIABLE)) || [];
  if (variable === undefined) return;
  const cause = variable.includes(SETTING) ? 'has no value in the export' : "is known only to Liferay's own search";
  throw new Unsupported(`${shown(variable)} ${cause}`);
}

function fieldName(mapping: Json): Json {
  if (!isObject(mapping) || typeof mapping.field !== 'string') return mapping;
  const { field, locale, languageIdPosition: position } = mapping;
  if (typeof locale !== 'string' || !locale) return field;
  const at = typeof position === 'number' && position >= 0 ? position : field.length;
  return `${field.slice(0, at)}_${locale}${field.slice(at)}`;
}

/** Liferay's form writes a day as its first second. Older forms keep it in seconds since 1970. */
function liferayDate(value: Json): Json {
  const instant = instantOf(value) ?? (typeof value === 'number' && Math.abs(value) < 1e10 ? value * 1000 : undefined);
  return instant === undefined ? value : new Date(instant).toISOString().replace(/\D/g, '').slice(0, 14);
}

const chosen = (option: Json): Json => (isObject(option) ? (option.value ?? option) : option);

/** What a field of the element's form puts into the template. */
function settingOf(field: JsonObject, given: Json | undefined): Json | undefined {
  const value = given ?? field.defaultValue ?? '';
  const { nullable, unitSuffix } = isObject(field.typeOptions) ? field.typeOptions : {};
  if (value === '') return nullable === true ? null : undefined;
  if (field.type === 'json') return value;
  if (field.type === 'date') return liferayDate(value);
  if (field.type === 'fieldMapping') return fieldName(value);
  if (Array.isArray(value)) return value.map(field.type === 'fieldMappingList' ? fieldName : chosen);
  return typeof unitSuffix === 'string' && typeof value !== 'object' ? String(value) + unitSuffix : chosen(value);
}

/** Puts in the settings, and the one run-time parameter that we know. Other variables stay. */
export function filled(template: Json, settings: ReadonlyMap<string, Json | undefined>, budget: Budget): Json {
  const valueOf = (name: string): Json | undefined => {
    const value = name === SIGNED_IN ? true : settings.get(name);
    if (value !== undefined) budget.spendOn(value);
    return value;
  };
  const inText = (text: string): string =>
    text.replace(VARIABLE, (variable, name: string) => {
      const value = valueOf(name);
      return value === undefined || typeof value === 'object' ? variable : String(value);
    });
  const fill = (part: Json): Json => {
    if (Array.isArray(part)) return part.map(fill);
    if (isObject(part)) return Object.fromEntries(Object.entries(part).map(([key, item]) => [inText(key), fill(item)]));
    if (typeof part !== 'string') return part;
    const name = WHOLE_VARIABLE.exec(part)?.[1];
    const whole = name === undefined ? undefined : valueOf(name);
    return whole === undefined ? inText(part) : whole;
  };
  return fill(template);
}

/** What an element instance adds to its blueprint. */
export function configurationOf(instance: JsonObject, budget: Budget): Json {
  const element = objectOf(instance.sxpElement ?? {}, 'sxpElement');
  const definition = objectOf(element.elementDefinition ?? {}, 'elementDefinition');
  const template = isBlank(instance.configurationEntry) ? definition.configuration : instance.configurationEntry;
  if (template === undefined) throw new Unsupported('it has neither a configurationEntry nor an elementDefinition');

  const given = objectOf(instance.uiConfigurationValues ?? {}, 'uiConfigurationValues');
  const settings = new Map(Object.entries(given).map(([name, value]) => [SETTING + name, settingOf({}, value)]));
  const { fieldSets } = objectOf(definition.uiConfiguration ?? {}, 'uiConfiguration');
  const fields = listOf(fieldSets, 'fieldSets').flatMap((set) => listOf(objectOf(set, 'a field set').fields, 'fields'));
  const byName = new Map(
    fields.flatMap((f) => (isObject(f) && typeof f.name === 'string' ? [[f.name, f] as const] : [])),
  );
  for (const [name, field] of byName) settings.set(SETTING + name, settingOf(field, ownField(given, name)));
  return filled(template, settings, budget);
}
