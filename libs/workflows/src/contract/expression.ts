import { Environment } from '@marcbachmann/cel-js';
import { isObject, parseJson } from '#kernel';

/** Objects become maps, in which `constructor` and `__proto__` are ordinary keys. */
export function celValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(celValue);
  return isObject(value) ? new Map(Object.entries(value).map(([name, item]) => [name, celValue(item)])) : value;
}

/** The CEL of Condition nodes. Publishing checks an expression with it, and a run evaluates it. */
export const CEL = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  enableOptionalTypes: true,
  limits: { maxAstNodes: 2000, maxDepth: 100 },
}).registerFunction('json(string): dyn', (text: string) => celValue(parseJson(text, 'The text given to json()')));

// Every JSON number is a double to CEL, which would refuse `count + 1`.
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};
for (const [sign, apply] of Object.entries(ARITHMETIC)) {
  for (const operands of [`double ${sign} int`, `int ${sign} double`])
    CEL.registerOperator(`${operands}: double`, (a: number | bigint, b: number | bigint) =>
      apply(Number(a), Number(b)),
    );
}
