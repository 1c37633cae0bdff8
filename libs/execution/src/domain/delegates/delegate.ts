import type { z } from 'zod';
import type { DELEGATE_PARAMS, DelegateKey } from '#contract/workflows';
import type { DelegateCall } from '../events.js';

export type ParamsOf<Key extends DelegateKey> = z.output<(typeof DELEGATE_PARAMS)[Key]>;

/** A pure function behind a Service node. It gets its inputs unescaped, and throws a NodeFailure to fail the node. */
export type Delegate<Key extends DelegateKey> = (
  inputs: DelegateCall<string>['inputs'],
  params: ParamsOf<Key>,
) => { value: string; transition?: string };
