import { findingsOf, type JsonObject } from '#kernel';
import { DELEGATES, type Delegate, type SettingsOf, type Variable } from '../../contract/index.js';
import { clip, type NodeFindings } from '../findings.js';

type Settings = Partial<SettingsOf<'service'>>;

/** What a node's delegate needs and writes by name, and its params that hold placeholders. Empty for any other node. */
export function delegateWiring({ delegate: key = '', params }: Settings): {
  needs: string[];
  writes: string[];
  templates: Record<string, unknown>;
} {
  const { inputs = [], outputs = [], templates = [] } = DELEGATES.get(key) ?? {};
  return {
    needs: inputs.flatMap(({ name, required }) => (required && name ? name : [])),
    writes: outputs.map(({ name }) => name),
    templates: Object.fromEntries(templates.map((name) => [`params.${name}`, params?.[name]])),
  };
}

function checkInputs({ key, inputs }: Delegate, declared: Variable[], report: NodeFindings): void {
  const ofTheNode = inputs.find(({ name }) => name === null);
  if (ofTheNode?.required && declared.length === 0)
    report.warn('no-input-variable', `declares no input variable, and ${key} needs one`, 'inputVariables');
  if (ofTheNode) return;
  const read = inputs.map(({ name }) => name);
  for (const { name } of declared.filter((variable) => !read.includes(variable.name))) {
    const predicate = `declares "${clip(name)}", which ${key} does not read; it reads ${read.join(', ')}`;
    report.warn('ignored-input', predicate, 'inputVariables');
  }
}

function checkParams({ key, params: schema }: Delegate, params: JsonObject, report: NodeFindings): void {
  const { error } = schema.safeParse(params);
  for (const { message, field = '' } of error ? findingsOf(error) : []) {
    report.error('invalid-params', `has invalid params for ${key} (${message})`, `params.${field}`);
  }
  for (const name of Object.keys(params).filter((given) => !Object.hasOwn(schema.shape, given))) {
    report.warn('unknown-field', `has the unknown param "${clip(name)}", which is ignored`, `params.${name}`);
  }
}

export function checkDelegate({ delegate: key, params, inputVariables }: Settings, report: NodeFindings): void {
  if (key === undefined) return;
  const delegate = DELEGATES.get(key);
  if (!delegate) {
    const known = [...DELEGATES.keys()].join(', ');
    const predicate = `names the unknown delegate ${clip(key)}, so it fails when it runs; use one of ${known}`;
    report.warn('unknown-delegate', predicate, 'delegate');
    return;
  }
  if (inputVariables) checkInputs(delegate, inputVariables, report);
  if (params) checkParams(delegate, params, report);
}
