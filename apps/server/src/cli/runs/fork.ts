import type { Run } from '#contract/execution';
import { isObject, parseJson, type Json } from '#kernel';
import { CommandError, runPath, type ApiClient } from '../api-client.js';
import { pairs } from '../options.js';
import { siteToken } from '../program.js';
import { followToEnd } from './runs.js';

export interface ForkOptions {
  json?: boolean;
  set?: string[];
  variables?: string;
  step?: number;
  toVersion?: number;
}

function variablesOf({ set, variables = '{}' }: ForkOptions): Record<string, Json> {
  let given: unknown;
  try {
    given = parseJson(variables, '--variables');
  } catch (error) {
    throw new CommandError((error as Error).message);
  }
  if (!isObject(given)) throw new CommandError('--variables must be a JSON object');
  return { ...(given as Record<string, Json>), ...Object.fromEntries(pairs('--set', set)) };
}

export async function fork(api: ApiClient, id: string, node: string, options: ForkOptions): Promise<number> {
  const { step, toVersion: version } = options;
  const body = { node, step, version, variables: variablesOf(options), onBehalfOf: siteToken() };
  return followToEnd(api, await api.call<Run>('POST', `${runPath(id)}/fork`, body), options);
}

export async function retry(api: ApiClient, id: string, options: { json?: boolean }): Promise<number> {
  const body = { onBehalfOf: siteToken() };
  return followToEnd(api, await api.call<Run>('POST', `${runPath(id)}/retry`, body), options);
}
