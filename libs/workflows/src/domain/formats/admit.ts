import { invalid, isObject, JsonObject, parseSentJson, parseOrRefuse, RunledgerError, type Finding } from '#kernel';
import type { WorkflowFile } from '../../contract/index.js';
import { isBlank } from '../written-values.js';
import { findCredentials } from './inline-tokens.js';
import { importLiferay, type Imported } from './liferay/import.js';
import { readJsonImage, TAG } from './liferay/json-image.js';
import { readXml } from './liferay/xml.js';
import { moveTokens, type MovedToken, type SecretNamer } from './move-tokens.js';
import { importNodeGraphs } from './node-graph/import.js';

/** Whether it is `{code, definition}`, as the API gives a workflow. */
export const isWrapped = (file: unknown): file is Record<string, unknown> & { definition: Record<string, unknown> } =>
  isObject(file) && !('nodes' in file) && isObject(file.definition);

/** The formats are told apart by content. */
function translate(file: WorkflowFile): Pick<Imported, 'definition'> & Partial<Imported> {
  if (isBlank(file)) throw new RunledgerError('malformed', 'The workflow is empty');
  if (typeof file === 'string' && file.trimStart().startsWith('<')) return importLiferay(readXml(file));
  const value = typeof file === 'string' ? parseSentJson(file.replace(/^\uFEFF/, ''), 'The workflow') : file;
  if (!isObject(value)) throw new RunledgerError('malformed', 'The workflow must be a JSON object');
  // What GET gave can be sent back, as on every other route.
  const definition = isWrapped(value) ? value.definition : value;

  if (TAG in definition) return importLiferay(readJsonImage(definition));
  return { definition: importNodeGraphs(parseOrRefuse(JsonObject, definition)) };
}

export interface Examined {
  /** In the native format, valid or not. */
  definition: JsonObject;
  /** Adds its line to a finding, if the file is XML. */
  located: (finding: Finding) => Finding;
  /** The definition before its tokens were taken out. It must not be stored. */
  written: JsonObject;
  tokens: MovedToken[];
  /** The credentials that are still in the definition. */
  leaks: Finding[];
}

/** Throws only for a file that cannot be read. */
export function examineFile(
  file: WorkflowFile,
  nameOf: SecretNamer = (index) => `inline-token-${index + 1}`,
): Examined {
  const { definition: translated, lineOf } = translate(file);
  const located = (finding: Finding): Finding => ({ ...finding, line: lineOf?.(finding) });
  const written = parseOrRefuse(JsonObject, translated);
  const { definition, tokens } = moveTokens(written, nameOf);
  const leaks = findCredentials(
    definition,
    tokens.map(({ value }) => value),
  ).map(located);
  return {
    definition: tokens.length > 0 ? parseOrRefuse(JsonObject, definition) : definition,
    written,
    located,
    tokens,
    leaks,
  };
}

/** Also throws for what cannot be stored even as a draft. */
export function readFile(file: WorkflowFile, nameOf?: SecretNamer): Omit<Examined, 'written' | 'leaks'> {
  const { definition, located, tokens, leaks } = examineFile(file, nameOf);
  if (leaks.length > 0) throw invalid(leaks);
  return { definition, located, tokens };
}
