import { DELEGATE_PARAMS, type DelegateKey } from '#contract/workflows';
import { messageOf, parseOrRefuse, type JsonObject } from '#kernel';
import { failed } from '../effects.js';
import type { DelegateCall, Outcome } from '../events.js';
import { NodeFailure } from '../nodes/executor.js';
import type { Delegate } from './delegate.js';
import { fillTemplate } from './fill-template.js';
import { pickJson } from './pick-json.js';

const DELEGATES: { [Key in DelegateKey]: Delegate<Key> } = {
  'javaDelegate#pickJson': pickJson,
  'javaDelegate#fillTemplate': fillTemplate,
};

const isKnown = (key: string): key is DelegateKey => Object.hasOwn(DELEGATES, key);

export function callDelegate({ delegate: key, inputs }: DelegateCall<string>, params: JsonObject): Outcome {
  if (!isKnown(key)) return failed('unknown-delegate', `No delegate is registered for "${key}"`);
  try {
    const delegate = DELEGATES[key] as Delegate<DelegateKey>;
    const { value, transition } = delegate(inputs, parseOrRefuse(DELEGATE_PARAMS[key], params));
    return { type: 'DelegateReturned', facts: { transition }, data: { value } };
  } catch (error) {
    if (error instanceof RangeError) return failed('delegate-failed', 'Its input is nested too deeply');
    return failed(error instanceof NodeFailure ? error.code : 'delegate-failed', messageOf(error));
  }
}
