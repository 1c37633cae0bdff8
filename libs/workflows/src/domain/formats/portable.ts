// A workflow on its way between a file and a tenant.
import { invalid, type Finding, type JsonObject } from '#kernel';
import { snakeCase, usersNamedIn, type Param, type PlanNode, type WorkflowFile } from '../../contract/index.js';
import { compile } from '../compile.js';
import { clip } from '../findings.js';
import { hubOnlyNodes } from '../palette.js';
import { readFile } from './admit.js';

export { isWrapped } from './admit.js';

/** Something that a definition names, and that its tenant must have. */
export interface Need {
  kind: 'secret' | 'model provider' | 'user' | 'agent' | 'blueprint' | 'data source';
  code: string;
}

export interface Inspection {
  errors: Finding[];
  warnings: Finding[];
  needs: Need[];
}

const NAMED_BY = new Map<string, Need['kind']>([
  ['credential', 'secret'],
  ['model', 'model provider'],
  ['llm_model', 'model provider'],
  ['agent', 'agent'],
  ['blueprint', 'blueprint'],
  ['dataset_id', 'data source'],
  ['dataset_ids', 'data source'],
]);
/** Of these the params are settings. Any other node's are its author's own. */
const WITH_SETTINGS: ReadonlySet<PlanNode['type']> = new Set(['deep-agent', 'subagent', 'search'] as const);

/** What only a run works out is left out. */
const literals = (param: Param): unknown[] =>
  'is' in param ? [param.is].flat() : 'list' in param ? param.list.flatMap(literals) : [];

function needsOf({ type, settings, params = [] }: PlanNode): Need[] {
  const isSetting = (name: string): boolean =>
    WITH_SETTINGS.has(type) || (type === 'mcp-server' && name === 'credential');
  const fields: [string, unknown][] = [
    ...Object.entries(settings),
    ['blueprint', 'rag' in settings && settings.rag?.contentRetriever.blueprintExternalReferenceCode],
    ...params
      .filter(([name]) => isSetting(snakeCase(name)))
      .flatMap(([name, param]) => literals(param).map((value): [string, unknown] => [snakeCase(name), value])),
  ];
  return fields.flatMap(([name, value]) => {
    const kind = NAMED_BY.get(name);
    if (!kind || typeof value !== 'string') return [];
    const code = kind === 'model provider' ? value.slice(0, Math.max(0, value.indexOf('/'))) : value;
    return code ? [{ kind, code }] : [];
  });
}

/** Throws if it cannot be read. `inspect` says what publishing would, in a tenant that is connected to this hub or none. */
export function readPortable(file: WorkflowFile): { definition: JsonObject; inspect: (hub?: string) => Inspection } {
  const { definition, located, tokens } = readFile(file);
  // The secret that the server would make of it has a code that no file can know.
  if (tokens.length > 0) {
    const advice = 'store it as a secret and name that in "credential"';
    const fault = (node: string): string =>
      `The ${clip(node)} node holds an auth_token, which is not for git; ${advice}`;
    throw invalid(tokens.map(({ node }) => ({ code: 'inline-token', message: fault(node) })));
  }
  const inspect = (hub?: string): Inspection => {
    const { errors, warnings, release } = compile(definition, undefined);
    const nodes = release?.plan.nodes ?? [];
    return {
      errors: [...(hub === undefined ? [] : hubOnlyNodes(definition, hub)), ...errors].map(located),
      warnings: warnings.map(located),
      needs: [
        // Beside a hub, the agents are the hub's.
        ...nodes.flatMap(needsOf).filter(({ kind }) => hub === undefined || kind !== 'agent'),
        ...usersNamedIn(nodes).map((code): Need => ({ kind: 'user', code })),
      ],
    };
  };
  return { definition, inspect };
}
