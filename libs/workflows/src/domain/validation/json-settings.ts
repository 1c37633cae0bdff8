import { z } from 'zod';
import { Code, isObject, LIMITS } from '#kernel';
import { IMAGE_TOOL, LIBRARY_RETRIEVER, Variable, type SettingsOf } from '../../contract/index.js';
import { causeOf, clip, type NodeFindings } from '../findings.js';
import type { ModelNode } from '../model.js';
import { isBlank, trimmed } from '../written-values.js';

/** `fromJsonText` leaves text that does not parse as it is. */
const faultIn = (value: unknown, error: z.ZodError): string =>
  typeof value === 'string' ? 'it is not valid JSON' : causeOf(error);

const WrittenVariables = z.array(
  z.looseObject({ name: z.string().trim().min(1), type: z.preprocess(trimmed, Variable.shape.type) }),
);

export function readVariables(value: unknown, report: NodeFindings, field: string): Variable[] {
  if (Array.isArray(value) && value.length > LIMITS.listLength) {
    report.error('too-many-variables', `has more than ${LIMITS.listLength} entries in "${field}"`, field);
    return [];
  }
  const { data: entries, error } = WrittenVariables.safeParse(value ?? []);
  if (error) {
    const advice = 'write it as [{"name": "text", "type": "string"}]';
    report.warn('unparsed-variables', `declares nothing in "${field}" (${faultIn(value, error)}); ${advice}`, field);
    return [];
  }
  const variables = new Map<string, Variable>();
  for (const { name, type, ...rest } of entries) {
    for (const key of Object.keys(rest)) {
      report.warn('unknown-field', `has the unknown field "${clip(key)}" in "${field}", which is ignored`, field);
    }
    if (variables.has(name)) {
      report.warn('duplicate-variable', `declares "${clip(name)}" again in "${field}"; the first counts`, field);
    } else {
      variables.set(name, { name, type });
    }
  }
  return [...variables.values()];
}

// Strict, because passing over a misspelt field would turn the search off, or widen it, with nobody told.
const WrittenRag = z.strictObject({
  contentRetriever: z
    .strictObject({
      key: z.string().trim().min(1),
      blueprintExternalReferenceCode: z.preprocess(trimmed, Code.optional()).optional(),
    })
    .nullish(),
});

export function readRag(value: unknown, report: NodeFindings, field: string): unknown {
  const { data, error } = WrittenRag.safeParse(value ?? {});
  if (error) {
    const advice = `write it as {"contentRetriever": {"key": "${LIBRARY_RETRIEVER}"}}`;
    report.error('invalid-rag', `has an invalid "${field}" (${faultIn(value, error)}); ${advice}`, field);
    return undefined;
  }
  const key = data.contentRetriever?.key;
  if (key === LIBRARY_RETRIEVER) return data;
  if (key !== undefined) {
    const result = `so it does not search the library; use "${LIBRARY_RETRIEVER}"`;
    report.warn('unknown-retriever', `has the unknown retriever key "${clip(key)}", ${result}`, field);
  }
  return undefined;
}

/** An ignored tool does not enter the plan, so a published version will not begin to use it later. */
export function readTools(
  value: unknown,
  report: NodeFindings,
  field: string,
  { type }: ModelNode,
): SettingsOf<'llm'>['tools'] {
  if (!Array.isArray(value)) {
    if (!isBlank(value)) report.warn('ignored-tool', `ignores its "${field}", which is not a JSON list`, field);
    return [];
  }
  const codes = value.map((tool) => (isObject(tool) ? trimmed(tool.externalReferenceCode) : undefined));
  for (const [index, code] of codes.entries()) {
    if (code === IMAGE_TOOL && type === 'llm') continue;
    const name = typeof code === 'string' ? `"${clip(code)}"` : `at ${field}[${index}]`;
    report.warn(
      'ignored-tool',
      `ignores the tool ${name}, which ${code === IMAGE_TOOL ? 'works on LLM nodes only' : 'is unknown'}`,
      field,
    );
  }
  return type === 'llm' && codes.includes(IMAGE_TOOL) ? [{ externalReferenceCode: IMAGE_TOOL, type: 'tool' }] : [];
}
