import { DELEGATES, type Delegate, type DelegateScope } from '#contract/workflows';
import { messageOf, parseOrRefuse, type JsonObject } from '#kernel';
import { failed } from './effects.js';
import type { DelegateCall, DelegateReturn, Outcome } from './events.js';
import { NodeFailure } from './nodes/executor.js';
import { escapeOf, piecesOf, requireWithinLimit, valueOf } from './nodes/substitution.js';
import type { RunState } from './state.js';
import { asText } from './text.js';

function scopeOf({ inputs: declared }: DelegateCall<string>, state: RunState): DelegateScope {
  return {
    declared,
    read: (name) => declared.find((input) => input.name === name)?.text ?? asText(valueOf(state, name)?.value ?? ''),
    fill(template) {
      let text = '';
      for (const piece of piecesOf(template, declared)) {
        text += typeof piece === 'string' ? piece : asText(piece.variable.text, escapeOf(piece.variable));
        requireWithinLimit(text.length);
      }
      return text;
    },
  };
}

function run(delegate: Delegate, scope: DelegateScope, params: JsonObject): Outcome {
  for (const { name, required } of delegate.inputs) {
    if (required && name !== null && !scope.read(name).trim())
      throw new Error(`${delegate.key} needs a value in the variable "${name}"`);
  }
  const result = delegate.run(scope, parseOrRefuse(delegate.params, params));
  const writes = delegate.outputs.length > 0 ? delegate.outputs.map(({ name }) => name) : undefined;
  let data: DelegateReturn;
  if ('value' in result) {
    requireWithinLimit(result.value.length);
    data = { value: result.value, writes };
  } else {
    const { agent, timeout, input } = result.call;
    data = { call: { agent, timeout, inputs: Object.entries(input).map(([name, text]) => ({ name, text })) }, writes };
  }
  return { type: 'DelegateReturned', facts: { transition: result.transition }, data };
}

/** The outcome holds all that the step goes on with, so replay needs no delegate, and a new one changes no old run. */
export function callDelegate(call: DelegateCall<string>, params: JsonObject, state: RunState): Outcome {
  const delegate = DELEGATES.get(call.delegate);
  if (!delegate) return failed('unknown-delegate', `No delegate is registered for "${call.delegate}"`);
  try {
    return run(delegate, scopeOf(call, state), params);
  } catch (error) {
    if (error instanceof RangeError) return failed('delegate-failed', 'Its input is nested too deeply');
    return failed(error instanceof NodeFailure ? error.code : 'delegate-failed', messageOf(error));
  }
}
