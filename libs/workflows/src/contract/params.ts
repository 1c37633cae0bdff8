// The params of groups, deep agents and tools, as a plan holds them.
import type { Json } from '#kernel';

/** A place in what a node gave. */
export interface Reference {
  node: string;
  path: (string | number)[];
}

export type Param =
  { is: Json } | { at: Reference } | { text: (string | Reference)[] } | { list: Param[] } | { fields: Params };

export type Params = [name: string, value: Param][];

/** camelCase and snake_case name the same field. */
export const snakeCase = (name: string): string =>
  name.replace(/(?<=[a-z\d])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** The one of these names that `name` means: itself, or else another spelling of it. */
export function spellingIn(names: readonly string[], name: string): string | undefined {
  return names.includes(name) ? name : names.find((other) => snakeCase(other) === snakeCase(name));
}

/** What a form leaves in a field that nobody filled in. */
export function isEmpty(value: unknown): boolean {
  return (
    value === undefined ||
    value === null ||
    value === '' ||
    (typeof value === 'object' && Object.keys(value).length === 0)
  );
}

export const IMAGE_TOOL = 'L_IMAGE_GENERATION';
export const PLAN_TOOL = 'write_todos';
/** What a `tool` node can name. */
export const BUILT_IN_TOOLS = [IMAGE_TOOL, PLAN_TOOL] as const;

/** The params of an MCP server that say how to reach it. Any other is pinned on its tools. */
export const MCP_SERVER_PARAMS: readonly string[] = [
  'server_url',
  'transport',
  'credential',
  'auth_token',
  'tool_filter',
];
