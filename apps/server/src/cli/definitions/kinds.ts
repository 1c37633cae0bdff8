import { putAgent } from '#contract/agents';
import { putBlueprint, putDataSource } from '#contract/retrieval';
import { isObject, JsonObject, parseOrRefuse, RunledgerError, type Finding, type Json } from '#kernel';
import { blueprintOf } from '#blueprint-input';
import { readPortable, type Inspection, type Need } from '#portable-workflow';

export { isWrapped, type Need } from '#portable-workflow';

/** Each is a folder and a route. A workflow comes before its agent, which would otherwise be given Start → End. */
export const KINDS = ['data-sources', 'blueprints', 'workflows', 'agents'] as const;
export type Kind = (typeof KINDS)[number];

export const NOUNS = {
  'data-sources': 'data source',
  blueprints: 'blueprint',
  workflows: 'workflow',
  agents: 'agent',
} as const satisfies Record<Kind, string>;

export interface Definition {
  kind: Kind;
  code: string;
  /** What is put, with its defaults filled in. */
  content: JsonObject;
}

export const keyOf = ({ kind, code }: Pick<Definition, 'kind' | 'code'>): string => `${kind}/${code}`;

export interface Reading {
  content: JsonObject;
  inspect: (hub?: string) => Inspection;
}

/** What a read adds to a definition. A saved reply of the API is as good as a file of ours. */
const READ_ONLY = new Set(['version', 'updatedAt', 'builtIn', 'crawl', 'warnings']);

function fieldsOf(value: unknown, code: string): Record<string, unknown> {
  if (!isObject(value)) throw new RunledgerError('malformed', 'The file must hold a JSON object');
  return { ...Object.fromEntries(Object.entries(value).filter(([name]) => !READ_ONLY.has(name))), code };
}

function reading(fields: object, needs: Need[] = [], warnings: Finding[] = []): Reading {
  const isSet = ([name, value]: [string, unknown]): boolean =>
    name !== 'code' && name !== 'ifMatch' && value !== null && value !== undefined;
  const content = Object.fromEntries<Json>(Object.entries(fields).filter(isSet));
  return { content, inspect: () => ({ errors: [], warnings, needs }) };
}

const named = (kind: Need['kind'], codes: string[] = []): Need[] => codes.map((code) => ({ kind, code }));

/** Reads a file's value, or the API's, by the server's own rules. Throws a `RunledgerError`. */
export function read(kind: Kind, code: string, value: unknown): Reading {
  switch (kind) {
    case 'agents': {
      const fields = fieldsOf(value, code);
      const agent = parseOrRefuse(putAgent.input, { ...fields, dataSources: fields.dataSources ?? [] });
      return reading(agent, named('data source', agent.dataSources ?? []));
    }
    case 'data-sources': {
      const source = parseOrRefuse(putDataSource.input, fieldsOf(value, code));
      return reading(source, named('user', source.readers === 'everyone' ? [] : source.readers?.users));
    }
    case 'blueprints': {
      const given = putBlueprint.http.foreign.recognises(value) ? { liferay: value as Json } : value;
      const { blueprint, warnings } = blueprintOf(parseOrRefuse(putBlueprint.input, fieldsOf(given, code)));
      return reading(blueprint, [], warnings);
    }
    case 'workflows': {
      const { definition, inspect } = readPortable(
        typeof value === 'string' ? value : parseOrRefuse(JsonObject, value),
      );
      return { content: definition, inspect };
    }
  }
}
