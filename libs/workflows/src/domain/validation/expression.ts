import type { ASTNode } from '@marcbachmann/cel-js';
import { CEL } from '../../contract/index.js';
import { clip, type NodeFindings } from '../findings.js';
import type { ModelTransition } from '../model.js';

/** Likely names of variables that mean something else to CEL, where they stand alone. */
const OWN_WORD =
  /(?<![\w.])(?:type|list|map|string|bytes|int|double|bool|optional|google|namespace|package|function|loop)\b(?!\()/;
const TEXTS = /"[^"]*"|'[^']*'/g;

/** The results that stand in the expression itself. */
function literalResults(node: ASTNode): unknown[] {
  if (node.op === '?:') return node.args.slice(1).flatMap(literalResults);
  return node.op === 'value' ? [node.args] : [];
}

export function checkExpression(expression: string, exits: readonly ModelTransition[], report: NodeFindings): void {
  const { error, type } = CEL.check(expression);
  if (error) {
    const place = error.range ? `, at character ${error.range.start + 1}` : '';
    const word = OWN_WORD.exec(expression.replace(TEXTS, '""'))?.[0];
    const advice = word ? `. "${word}" is a word of CEL's; a variable of that name is vars["${word}"]` : '';
    const predicate = `has an invalid expression: ${clip(error.summary)}${place}${advice}`;
    report.error('invalid-expression', predicate, 'expression');
  } else if (type !== 'string' && type !== 'dyn' && type !== 'bool') {
    report.error(
      'invalid-expression',
      `has an expression that gives ${String(type)}, not the name of a transition`,
      'expression',
    );
  } else {
    for (const result of type === 'bool' ? [true, false] : literalResults(CEL.parse(expression).ast)) {
      if (exits.some(({ name }) => name === String(result))) continue;
      report.warn(
        'unknown-transition',
        `fails when it gives "${clip(String(result))}", which names none of its transitions`,
        'expression',
      );
    }
  }
}
