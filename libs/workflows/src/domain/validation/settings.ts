import type { z } from 'zod';
import { isObject } from '#kernel';
import { NODE_TYPES, type RunnableType, type SettingsOf } from '../../contract/index.js';
import { causeOf, clip, type NodeFindings } from '../findings.js';
import type { ModelNode, ModelTransition } from '../model.js';
import { fromJsonText, isBlank, JSON_SETTINGS, trimmed } from '../written-values.js';
import { checkDelegate } from './delegate.js';
import { checkExpression } from './expression.js';
import { readRag, readTools, readVariables } from './json-settings.js';
import { checkAssignees, readActions, readTimers } from './people.js';
import { checkUrl } from './url.js';

type Intersection<U> = (U extends unknown ? (value: U) => void : never) extends (value: infer I) => void ? I : never;
type Shapes = Intersection<{ [T in RunnableType]: Partial<SettingsOf<T>> }[RunnableType]>;

/** The settings that passed their schema. A name means the same on every type that has it. */
export type Settings = { [Name in keyof Shapes]: Shapes[Name] };
type SettingName = keyof Settings;

export interface CheckedNode extends ModelNode {
  settings: Settings;
}

/** Turns a setting as it was written into what its schema takes. Undefined asks for the default. */
type Reader = (value: unknown, report: NodeFindings, field: string, node: ModelNode) => unknown;

const asWritten: Reader = (value) => value ?? undefined;

function readRetry(value: unknown): unknown {
  if (value === false || value === 0) return undefined;
  if (value === true) return {};
  if (typeof value === 'number') return { attempts: value };
  if (!isObject(value)) return value;
  // A form gives its numbers as text.
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, fromJsonText(item)]));
}

const READERS: Partial<Record<SettingName, Reader>> = {
  prompt: asWritten,
  userMessage: asWritten,
  payload: asWritten,
  instructions: asWritten,
  // A blank text declares none, which on a task is not the same as leaving the setting out.
  inputVariables: (value, report, field, { fields }) =>
    value === undefined && typeof fields.get(field) !== 'string' ? undefined : readVariables(value, report, field),
  outputVariables: readVariables,
  rag: readRag,
  tools: readTools,
  retry: readRetry,
  actions: readActions,
  timers: readTimers,
};

/** Liferay's wording, where it has the rule. */
function refusal(field: SettingName, value: unknown, error: z.ZodError): [code: string, predicate: string] {
  if (field === 'method') return ['invalid-method', 'must have a valid HTTP method'];
  if (field === 'delegate') return ['invalid-delegate', 'must set a delegate in the form javaDelegate#key'];
  if (field === 'url' && isBlank(value)) return ['no-url', 'must have a URL'];
  if (field === 'expression' && isBlank(value)) return ['no-expression', 'must have an expression'];
  if (field === 'agent' && isBlank(value)) return ['no-agent', 'must have an agent definition external reference code'];
  return ['invalid-setting', `has an invalid "${field}": ${causeOf(error)}`];
}

function warnOfStrangers({ fields }: ModelNode, shape: object, report: NodeFindings): void {
  for (const field of fields.keys()) {
    if (field !== 'liferay' && field !== 'nodeGraph' && !Object.hasOwn(shape, field))
      report.warn('unknown-field', `has the unknown field "${clip(field)}", which is ignored`, field);
  }
}

/** Checks each setting by itself, so that a bad one hides no other. */
export function readSettings(node: ModelNode, exits: readonly ModelTransition[], report: NodeFindings): Settings {
  if (!node.type) return {};
  const { shape } = NODE_TYPES[node.type].settings;
  const passed: Partial<Record<SettingName, unknown>> = {};
  for (const [field, schema] of Object.entries(shape) as [SettingName, z.ZodType][]) {
    const written = node.fields.get(field);
    const read = READERS[field] ?? trimmed;
    const value = read(JSON_SETTINGS.has(field) ? fromJsonText(written) : written, report, field, node);
    const { data, error } = schema.safeParse(value);
    if (error) report.error(...refusal(field, value, error), field);
    else if (data !== undefined) passed[field] = data;
  }
  warnOfStrangers(node, shape, report);

  const settings = passed as Settings;
  if (settings.url !== undefined) checkUrl(settings.url, report);
  if (settings.expression !== undefined) checkExpression(settings.expression, exits, report);
  if (settings.assignees) checkAssignees(settings.assignees, settings.timers ?? [], report);
  if (node.type === 'service') checkDelegate(settings, report);
  return settings;
}
