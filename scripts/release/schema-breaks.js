// Compares two JSON Schemas, in the keywords that zod writes. Additions pass.
const LOWER = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];
const UPPER = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
const STRUCTURE = ['type', 'enum', 'const', 'properties', 'required', 'items', 'additionalProperties', 'default'];
const NOTES = ['title', 'description', 'examples', 'deprecated', '$schema', '$defs'];
const UNDERSTOOD = new Set([...LOWER, ...UPPER, ...STRUCTURE, ...NOTES]);

const show = JSON.stringify;
const valuesOf = (schema) => ('const' in schema ? [schema.const] : schema.enum);
const holds = (wide, narrow) =>
  !wide.type || wide.type === narrow.type || `${wide.type} ${narrow.type}` === 'number integer';
const resolve = (root, reference) =>
  reference
    .split('/')
    .slice(1)
    .reduce((parent, key) => parent[key], root);

/** A schema as a list of schemas with one type each, and with no reference or union at their top. */
function alternatives(schema, root) {
  if (typeof schema === 'boolean') return schema ? [{}] : [];
  const { $ref, anyOf, oneOf, ...rest } = schema;
  const parts = $ref ? [resolve(root, $ref)] : (anyOf ?? oneOf);
  if (parts) return parts.flatMap((part) => alternatives(part, root)).map((part) => ({ ...part, ...rest }));
  return Array.isArray(rest.type) ? rest.type.map((type) => ({ ...rest, type })) : [rest];
}

function* valueBreaks(before, after, sent) {
  const [had, has] = [before, after].map(valuesOf);
  if (had && has) yield* had.filter((value) => !has.includes(value)).map((value) => `${show(value)} is gone`);
  else if (has && sent) yield `takes only ${show(has)}`;
  else if (had && !sent) yield `is no longer one of ${show(had)}`;
}

function* boundBreaks(before, after) {
  const tighter = [
    ...LOWER.filter((key) => after[key] > (before[key] ?? -Infinity)),
    ...UPPER.filter((key) => after[key] < (before[key] ?? Infinity)),
    // A pattern, say. Whether a new one takes all that the old one took is for a person to judge.
    ...Object.keys(after).filter((key) => !UNDERSTOOD.has(key) && show(before[key]) !== show(after[key])),
  ];
  if ('default' in before && show(before.default) !== show(after.default)) tighter.push('default');
  for (const key of tighter) yield `${key} was ${show(before[key]) ?? 'not set'}, and is ${show(after[key]) ?? 'gone'}`;
}

/**
 * Lists how `after` fails a program that was written for `before`. With `sent` the program writes such values, and
 * otherwise it reads them. References are looked up in `roots`.
 */
export function schemaBreaks(before, after, { sent, at, roots = [before, after] }) {
  const open = new Set();

  function* fieldBreaks(old, now, path) {
    const [had, has] = [old.properties ?? {}, now.properties ?? {}];
    const [needed, needs] = [old.required ?? [], now.required ?? []];
    for (const name of Object.keys(had)) {
      if (!Object.hasOwn(has, name)) yield `${path}.${name}: is gone`;
      else if (!sent && needed.includes(name) && !needs.includes(name)) yield `${path}.${name}: may be missing`;
      else yield* compare(had[name], has[name], `${path}.${name}`);
    }
    if (sent) yield* needs.filter((name) => !needed.includes(name)).map((name) => `${path}.${name}: is now required`);
    if (old.additionalProperties !== false)
      yield* compare(old.additionalProperties, now.additionalProperties, `${path}.*`);
  }

  function* ofOneType(old, now, path) {
    for (const fault of [...valueBreaks(old, now, sent), ...(sent ? boundBreaks(old, now) : [])])
      yield `${path}: ${fault}`;
    if (old.type === 'array') yield* compare(old.items, now.items, `${path}[]`);
    if (old.type === 'object') yield* fieldBreaks(old, now, path);
  }

  function compare(oldSchema = {}, newSchema = {}, path) {
    // A schema that holds itself is judged once.
    const pair = oldSchema.$ref && `${oldSchema.$ref} ${newSchema.$ref}`;
    if (open.has(pair)) return [];
    if (pair) open.add(pair);
    const [olds, nows] = [alternatives(oldSchema, roots[0]), alternatives(newSchema, roots[1])];
    const fits = (old, now) => (sent ? holds(now, old) : holds(old, now));
    const typesOf = (list) => [...new Set(list.map(({ type }) => type ?? 'anything'))].join(' or ') || 'nothing';
    const retyped = `${path}: was ${typesOf(olds)}, and is ${typesOf(nows)}`;

    const found = olds.flatMap((old) => {
      const tries = nows.filter((now) => fits(old, now)).map((now) => [...ofOneType(old, now, path)]);
      if (tries.length > 0) return tries.toSorted((a, b) => a.length - b.length)[0];
      return sent || (old.type !== 'null' && old.type !== undefined) ? [retyped] : [];
    });
    if (!sent && nows.some((now) => !olds.some((old) => fits(old, now)))) found.push(retyped);
    open.delete(pair);
    return [...new Set(found)];
  }

  return compare(before, after, at);
}
