// A node, transition, action or timer is translated part by part. What its native fields cannot say stays in its
// `liferay` field, as elements. Validation reads those again, so an import's findings follow from the definition alone.
import { stringify } from 'safe-stable-stringify';
import { distinct, isObject, Json } from '#kernel';
import { causeOf, clip } from '../../findings.js';
import { fromJsonText, isBlank, JSON_SETTINGS } from '../../written-values.js';
import { KeptElements, leaf, textOf, type Element } from './element.js';
import { inOrder, strangersIn } from './schema.js';

export type Values = Record<string, unknown>;

/** The message goes on from "The X node". The field is a path within it. */
export type Note = (severity: 'error' | 'warn', code: string, predicate: string, field?: string) => void;

/** Takes what Liferay cannot express, as the end of a sentence. */
export type Refuse = (what: string) => void;

/** Some children of an element, and the native fields that stand for them. */
export interface Part {
  tags: string[];
  fields: string[];
  /** Notes what it cannot honour, and all its elements are then kept. */
  read(found: Element[], note: Note): Values;
  /** `kept` is from before the fields were edited. */
  write(values: Values, refuse: Refuse, kept: Element[]): Element[];
  /** What to keep of elements that are honoured. */
  details?(found: Element[], values: Values): Element[];
  /** For a list whose items keep their own. */
  partsOfItem?(item: Values): Part[];
}

export const same = (a: unknown, b: unknown): boolean => stringify(a) === stringify(b);

function pick(part: Part, elements: Element[]): Element[] {
  return elements.filter(({ tag }) => part.tags.includes(tag));
}

function strangers(parts: Part[], elements: Element[]): Element[] {
  return elements.filter(({ tag }) => !parts.some((part) => part.tags.includes(tag)));
}

const noteStranger = (tag: string, note: Note): void =>
  note('warn', 'unknown-element', `has the unknown element <${tag}>, which is ignored`);

function readNoting(part: Part, found: Element[]): { values: Values; notes: Parameters<Note>[] } {
  const notes: Parameters<Note>[] = [];
  const note: Note = (...said) => notes.push(said);
  if (!part.partsOfItem) for (const tag of distinct(found.flatMap(strangersIn))) noteStranger(tag, note);
  return { values: part.read(found, note), notes };
}

export function readParts(parts: Part[], children: Element[] = []): Values {
  const native: Values = {};
  const kept = parts.flatMap((part) => {
    const found = pick(part, children);
    const { values, notes } = readNoting(part, found);
    for (const [field, value] of Object.entries(values)) if (value !== undefined) native[field] = value;
    return notes.length > 0 ? found : found.length > 0 ? (part.details?.(found, values) ?? []) : [];
  });
  const liferay = [...kept, ...strangers(parts, children)].map(inOrder);
  return liferay.length > 0 ? { ...native, liferay } : native;
}

export const written = (native: Values, field: string): unknown =>
  JSON_SETTINGS.has(field) ? fromJsonText(native[field]) : (native[field] ?? undefined);

/** A part's kept elements hold only until one of its native fields is edited. */
function inForce(part: Part, kept: Element[], native: Values): Parameters<Note>[] | undefined {
  if (kept.length === 0 || part.partsOfItem) return undefined;
  const { values, notes } = readNoting(part, kept);
  const said = (from: Values): unknown[] =>
    part.fields.map((field) => written(from, field)).map((value) => (isBlank(value) ? null : value));
  return same(said(values), said(native)) ? notes : undefined;
}

function keptIn({ liferay }: Values, fault: (cause: string) => void): Element[] {
  if (isBlank(liferay)) return [];
  const { data = [], error } = KeptElements.safeParse(liferay);
  if (error) fault(causeOf(error));
  return data;
}

/** Says again what the import could not honour, as far as it still stands. */
export function checkParts(parts: Part[], native: Values, note: Note): void {
  const kept = keptIn(native, (cause) =>
    note('error', 'invalid-setting', `has an invalid "liferay": ${cause}`, 'liferay'),
  );
  for (const tag of distinct(strangers(parts, kept).map((element) => element.tag))) noteStranger(tag, note);
  for (const part of parts) {
    for (const said of inForce(part, pick(part, kept), native) ?? []) note(...said);
    const [field = ''] = part.fields;
    const items = part.partsOfItem && written(native, field);
    for (const [index, item] of (Array.isArray(items) ? items : []).entries()) {
      if (!isObject(item)) continue;
      // As in the rest of validation, a finding points at the innermost item, and not at a field of it.
      checkParts(part.partsOfItem?.(item) ?? [], item, (severity, code, predicate, inner) =>
        note(severity, code, predicate, `${field}[${index}]${inner?.includes('[') ? `.${inner}` : ''}`),
      );
    }
  }
}

/** An empty `inputVariables` does say something: a task then shows nothing. */
export function isUnset(native: Values, field: string): boolean {
  const value = written(native, field);
  if (isBlank(value)) return true;
  return field !== 'inputVariables' && [false, 0, [], {}].some((nothing) => same(value, nothing));
}

/** `settled` are the fields that the caller writes itself. */
export function writeParts(parts: Part[], native: Values, refuse: Refuse, settled: string[] = []): Element[] {
  const known = new Set(['liferay', ...settled, ...parts.flatMap((part) => part.fields)]);
  for (const field of Object.keys(native)) if (!known.has(field) && !isUnset(native, field)) refuse(`"${clip(field)}"`);
  const kept = keptIn(native, (cause) => refuse(`an invalid "liferay" (${cause})`));
  const elements = parts.flatMap((part) => {
    const own = pick(part, kept);
    return inForce(part, own, native) ? own : part.write(native, refuse, own);
  });
  return [...elements, ...strangers(parts, kept)];
}

/** Undefined when it is not set, or refused. */
export function textIn(native: Values, field: string, refuse: Refuse): string | undefined {
  const value = native[field] ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  refuse(`a "${field}" that is not text`);
  return undefined;
}

export function textPart(tag: string, field: string, presence: 'required' | 'optional' = 'optional'): Part {
  return {
    tags: [tag],
    fields: [field],
    read: (found) => ({ [field]: textOf(found, tag) }),
    write(values, refuse) {
      const text = textIn(values, field, refuse) ?? '';
      return text || presence === 'required' ? [leaf(tag, text)] : [];
    },
  };
}

/** Text that does not parse stays text, for validation to speak of. */
export function jsonPart(tag: string, field: string): Part {
  return {
    tags: [tag],
    fields: [field],
    read(found) {
      const text = textOf(found, tag);
      const value = fromJsonText(text);
      return { [field]: typeof value === 'string' || (text && !Json.safeParse(value).success) ? text : value };
    },
    write({ [field]: value }) {
      if (isBlank(value)) return [];
      return [leaf(tag, typeof value === 'string' ? value : JSON.stringify(value))];
    },
  };
}

/** Elements that only an export needs. With `consequence`, their being ignored matters, and is a warning. */
export function keptPart(tag: string, consequence?: string): Part {
  return {
    tags: [tag],
    fields: [],
    read(found, note) {
      if (consequence && found.some(({ text, children }) => text ?? children))
        note('warn', 'ignored-element', `has <${tag}>, which is kept for export and not used: ${consequence}`);
      return {};
    },
    write: () => [],
    details: (found) => found.filter(({ text, children }) => text ?? children),
  };
}

/** For `details`: the elements, unless the native fields alone would give them again. */
export function unlessRewritten(this: Part, found: Element[], values: Values): Element[] {
  const again = this.write(values, () => undefined, []);
  return same(again.map(inOrder), found.map(inOrder)) ? [] : found;
}

/** The items of a native list. */
export function itemsIn(native: Values, field: string, refuse: Refuse): Values[] {
  const items = written(native, field) ?? [];
  if (Array.isArray(items) && items.every(isObject)) return items;
  refuse(`"${field}" that are not a list of objects`);
  return [];
}
