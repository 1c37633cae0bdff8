// What an MCP server's answers become in the ledger.
import { z } from 'zod';
import { redacted } from '#contract/identity';
import { isObject, LIMITS, type Json, type JsonObject } from '#kernel';
import type { ToolDefinition } from '../../domain/events.js';

export class McpFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** The server's own words, with any secret still in them. */
    readonly said = '',
  ) {
    super(message);
  }
}

// Looser than the SDK's schemas, which refuse a whole answer for one kind of content that they do not know.
const Fields = z.custom<JsonObject>(isObject);
export const ToolPage = z.object({
  tools: z.array(
    z.object({
      name: z.string().min(1),
      title: z.string().nullish(),
      description: z.string().nullish(),
      inputSchema: Fields.nullish(),
    }),
  ),
  nextCursor: z.string().nullish(),
});
export const ToolResult = z.object({
  content: z.array(Fields).nullish(),
  structuredContent: z.custom<Json>().optional(),
  isError: z.boolean().nullish(),
});

function cleaned(value: Json, secrets: readonly string[], depth = 0): Json {
  if (typeof value === 'string') return secrets.length > 0 ? redacted(value, secrets) : value;
  if (typeof value === 'number') return secrets.includes(String(value)) ? '[redacted]' : value;
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= LIMITS.jsonDepth)
    throw new McpFailure(
      'unreadable-response',
      `The server's answer is nested more than ${LIMITS.jsonDepth} levels deep`,
    );
  if (Array.isArray(value)) return value.map((item) => cleaned(item, secrets, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [redacted(name, secrets), cleaned(item, secrets, depth + 1)]),
  );
}

export function definitionOf(tool: z.output<typeof ToolPage>['tools'][number], secrets: string[]): ToolDefinition {
  const { name, title, description, inputSchema } = tool;
  const parameters = { type: 'object', ...inputSchema };
  return cleaned({ name, description: description ?? title ?? '', parameters }, secrets) as ToolDefinition;
}

function described(block: JsonObject): string {
  const { text, data, blob, mimeType, uri, name, description } = isObject(block.resource) ? block.resource : block;
  if (block.type === 'text' && typeof text === 'string') return text;
  const bytes = data ?? blob;
  const size = typeof bytes === 'string' && `${Buffer.byteLength(bytes, 'base64')} bytes, not shown`;
  const facts = [name, uri, mimeType, description, size].filter((fact) => typeof fact === 'string').join(', ');
  const head = `[${typeof block.type === 'string' ? block.type : 'content'}: ${facts || 'not shown'}]`;
  return typeof text === 'string' ? `${head}\n${text}` : head;
}

/** A model reads text, so it is told of any other content. Structured content is shown unless a text repeats it. */
export function textOf({ content, structuredContent }: z.output<typeof ToolResult>, secrets: string[]): string {
  const texts = (content ?? []).map(described);
  const structured = structuredContent ?? undefined;
  if (structured !== undefined) {
    const shown = JSON.stringify(cleaned(structured, secrets));
    const compact = (text: string): string => text.replace(/\s/g, '');
    const whole = compact(JSON.stringify(structured));
    if (!texts.some((text) => compact(text) === whole)) texts.push(shown);
  }
  return redacted(texts.join('\n'), secrets);
}
