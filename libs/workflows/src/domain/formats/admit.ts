import { invalid, isObject, JsonObject, parseJson, parseOrRefuse, RunledgerError } from '#kernel';
import type { WorkflowFile } from '../../contract/index.js';
import { isBlank } from '../written-values.js';
import { findInlineTokens } from './inline-tokens.js';
import { importLiferay, type Imported } from './liferay/import.js';
import { readJsonImage, TAG } from './liferay/json-image.js';
import { readXml } from './liferay/xml.js';

type Read<Definition> = Partial<Pick<Imported, 'lineOf'>> & { definition: Definition };

function isNodeGraph({ nodes, edges }: Record<string, unknown>): boolean {
  return Array.isArray(edges) && Array.isArray(nodes) && nodes.some((node) => isObject(node) && 'data' in node);
}

/** The formats are told apart by content. */
function translate(file: WorkflowFile): Read<Record<string, unknown>> {
  if (isBlank(file)) throw new RunledgerError('malformed', 'The workflow is empty');
  if (typeof file === 'string' && file.trimStart().startsWith('<')) return importLiferay(readXml(file));
  const value = typeof file === 'string' ? parseJson(file.replace(/^\uFEFF/, ''), 'The workflow') : file;
  if (!isObject(value)) throw new RunledgerError('malformed', 'The workflow must be a JSON object');
  // What GET gave can be sent back, as on every other route.
  const definition = !('nodes' in value) && isObject(value.definition) ? value.definition : value;

  if (TAG in definition) return importLiferay(readJsonImage(definition));
  if (isNodeGraph(definition)) {
    const message =
      'The node-graph format is not supported yet; send the native format, {"nodes": [...], "transitions": [...]}';
    throw invalid([{ code: 'unsupported-format', message }]);
  }
  return { definition };
}

/** Like `admit`, with the way back to the lines of an XML file. */
export function readFile(file: WorkflowFile): Read<JsonObject> {
  const { definition, lineOf } = translate(file);
  const tokens = findInlineTokens(definition);
  if (tokens.length > 0) throw invalid(tokens.map((finding) => ({ ...finding, line: lineOf?.(finding) })));
  return { definition: parseOrRefuse(JsonObject, definition), lineOf };
}

/** Gives the native definition that a file holds, valid or not. Throws for what cannot be stored even as a draft. */
export const admit = (file: WorkflowFile): JsonObject => readFile(file).definition;
