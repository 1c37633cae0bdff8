import { Environment } from '@marcbachmann/cel-js';
import { isObject, ownField, parseSentJson, type JsonObject } from '#kernel';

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
}).registerFunction('json(string): dyn', (text: string) => celValue(parseSentJson(text, 'The text given to json()')));

const JAVA_NUMBER = /^[+-]?(?:Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?[fFdD]?)$/;

/** As Liferay's GetterUtil reads a value: what is missing, or is no number, is zero. */
function lenientNumber(value: unknown): number {
  if (typeof value !== 'string') return typeof value === 'number' ? value : 0;
  const text = value.replace(/^[\0- ]+|(?<![\0- ])[\0- ]+$/g, '');
  if (/^[+-]?(NaN$|0[xX][\da-fA-F.]+[pP])/.test(text)) throw new Error('NaN and hexadecimal numbers are not compared');
  return JAVA_NUMBER.test(text) ? Number.parseFloat(text) : 0;
}

// An imported Groovy condition must choose as it did in Liferay, also in single precision.
for (const [name, round] of Object.entries({ getFloat: Math.fround, getDouble: Number })) {
  CEL.registerFunction(`map.${name}(string): double`, (map: Map<string, unknown> | JsonObject, key: string) =>
    round(lenientNumber(map instanceof Map ? map.get(key) : ownField(map, key))),
  );
}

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
CEL.registerOperator('double % double: double', (a: number, b: number) => a % b);
