import type { ASTNode } from '@marcbachmann/cel-js';
import { CEL } from '../../contract/index.js';
import { clip, type NodeFindings } from '../findings.js';
import type { ModelTransition } from '../model.js';

/** The results that stand in the expression itself. */
function literalResults(node: ASTNode): unknown[] {
  if (node.op === '?:') return node.args.slice(1).flatMap(literalResults);
  return node.op === 'value' ? [node.args] : [];
}

export function checkExpression(expression: string, exits: readonly ModelTransition[], report: NodeFindings): void {
  const { error, type } = CEL.check(expression);
  if (error) {
    const place = error.range ? `, at character ${error.range.start + 1}` : '';
    report.error('invalid-expression', `has an invalid expression: ${clip(error.summary)}${place}`, 'expression');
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
