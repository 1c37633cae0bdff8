import { invalid, isObject, JsonObject, parseJson, parseOrRefuse, RunledgerError } from '#kernel';
import type { WorkflowFile } from '../../contract/index.js';
import { findInlineTokens } from './inline-tokens.js';

function unsupported(format: string): RunledgerError {
  const message = `${format} is not supported yet; send the native format, {"nodes": [...], "transitions": [...]}`;
  return invalid([{ code: 'unsupported-format', message }]);
}

function parse(text: string): unknown {
  if (text.trimStart().startsWith('<')) throw unsupported("Liferay's XML format");
  return parseJson(text.replace(/^\uFEFF/, ''), 'The workflow');
}

function isNodeGraph({ nodes, edges }: Record<string, unknown>): boolean {
  return Array.isArray(edges) && Array.isArray(nodes) && nodes.some((node) => isObject(node) && 'data' in node);
}

/** Gives the definition that a file holds, valid or not. Throws for what cannot be stored even as a draft. */
export function admit(file: WorkflowFile): JsonObject {
  const value = typeof file === 'string' ? parse(file) : file;
  if (!isObject(value)) throw new RunledgerError('malformed', 'The workflow must be a JSON object');
  // What GET gave can be sent back, as on every other route.
  const definition = !('nodes' in value) && isObject(value.definition) ? value.definition : value;

  if ('#tag-name' in definition) throw unsupported("Liferay's JSON format");
  if (isNodeGraph(definition)) throw unsupported('The node-graph format');
  const tokens = findInlineTokens(definition);
  if (tokens.length > 0) throw invalid(tokens);
  return parseOrRefuse(JsonObject, definition);
}
