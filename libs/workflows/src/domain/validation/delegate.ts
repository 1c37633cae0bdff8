import type { z } from 'zod';
import { findingsOf, ownField } from '#kernel';
import { DELEGATE_PARAMS, type DelegateKey, type SettingsOf } from '../../contract/index.js';
import { clip, type NodeFindings } from '../findings.js';

export function checkDelegate(settings: Partial<SettingsOf<'service'>>, report: NodeFindings): void {
  const { delegate, params, inputVariables } = settings;
  if (delegate === undefined) return;
  const schema = ownField<z.ZodObject>(DELEGATE_PARAMS, delegate);
  if (!schema) {
    const known = Object.keys(DELEGATE_PARAMS).join(', ');
    const predicate = `names the unknown delegate ${clip(delegate)}, so it fails when it runs; use one of ${known}`;
    report.warn('unknown-delegate', predicate, 'delegate');
    return;
  }
  if (delegate === ('javaDelegate#pickJson' satisfies DelegateKey) && inputVariables?.length === 0) {
    report.warn('no-input-variable', 'declares no input variable to pick from', 'inputVariables');
  }
  if (params === undefined) return;
  const { error } = schema.safeParse(params);
  for (const { message, field = '' } of error ? findingsOf(error) : []) {
    report.error('invalid-params', `has invalid params for ${delegate} (${message})`, `params.${field}`);
  }
  for (const name of Object.keys(params).filter((key) => !Object.hasOwn(schema.shape, key))) {
    report.warn('unknown-field', `has the unknown param "${clip(name)}", which is ignored`, `params.${name}`);
  }
}
