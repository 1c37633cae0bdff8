import { escapeOf, piecesOf, requireWithinLimit } from '../nodes/substitution.js';
import { asText } from '../text.js';
import type { Delegate } from './delegate.js';

export const fillTemplate: Delegate<'javaDelegate#fillTemplate'> = (inputs, { template }) => {
  let value = '';
  for (const piece of piecesOf(template, inputs)) {
    value += typeof piece === 'string' ? piece : asText(piece.variable.text, escapeOf(piece.variable));
    requireWithinLimit(value.length);
  }
  return { value };
};
