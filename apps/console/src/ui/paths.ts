/** A path of the console, in which each value stays one segment: path`/agents/${code}`. */
export const path = (texts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: texts }, ...values.map(encodeURIComponent));
