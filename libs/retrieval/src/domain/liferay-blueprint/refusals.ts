import { invalid, isObject, type Finding, type Json, type JsonObject, type RunledgerError } from '#kernel';

/** A part of an export that has no exact native form. Its place decides whether that is an error or a warning. */
export class Unsupported extends Error {}

const SHOWN_LENGTH = 100;
const MOST_FINDINGS = 100;

/** A value of the export, as a message quotes it. */
export function shown(value: Json | undefined): string {
  const text = JSON.stringify(value ?? null);
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
}

export const refusal = (code: string, message: string): RunledgerError => invalid([{ code, message }]);

export function capped(findings: Finding[]): Finding[] {
  const more = findings.length - MOST_FINDINGS;
  if (more <= 0) return findings;
  return [...findings.slice(0, MOST_FINDINGS), { code: 'more-findings', message: `${more} more are not listed` }];
}

export function objectOf(value: Json | undefined, what: string): JsonObject {
  if (isObject(value)) return value;
  throw new Unsupported(`${what} must be an object, not ${shown(value)}`);
}

export function listOf(value: Json | undefined, what: string): Json[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value;
  throw new Unsupported(`${what} must be a list, not ${shown(value)}`);
}

/** Liferay's exports spell out the settings that were left alone. */
export function isBlank(value: Json | undefined): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(isBlank);
  return value === undefined || value === null || value === '' || value === false;
}

export const keysInUse = (object: JsonObject): string[] => Object.keys(object).filter((key) => !isBlank(object[key]));

/** An option that we do not know may change what matches. */
export function refuseOthers(others: JsonObject, what: string): void {
  const [key] = keysInUse(others);
  if (key !== undefined) throw new Unsupported(`${shown(key)} in ${what} is not supported`);
}
