/** A form or a file says "not set" in all these ways. */
export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'string' && value.trim() === '');
}

/** One line of a form: the space around it means nothing, and an empty one is not set. */
export function trimmed(value: unknown): unknown {
  if (isBlank(value)) return undefined;
  return typeof value === 'string' ? value.trim() : value;
}

/** The settings that a form or a file may hold as text, in place of the JSON itself. */
export const JSON_SETTINGS: ReadonlySet<string> = new Set([
  'inputVariables',
  'outputVariables',
  'rag',
  'tools',
  'params',
  'workflow',
  'actions',
  'assignees',
  'timers',
  'retry',
  'timeout',
]);

/** Reads JSON, or JSON as text. Text that does not parse stays text, which no such setting accepts. */
export function fromJsonText(value: unknown): unknown {
  const given = trimmed(value);
  if (typeof given !== 'string') return given;
  try {
    return trimmed(JSON.parse(given));
  } catch {
    return given;
  }
}
