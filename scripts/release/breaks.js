// Compares the snapshots of two releases. docs/releasing.md says what counts as a break.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSchema, DangerousChangeType, findBreakingChanges, findDangerousChanges } from 'graphql';
import { schemaBreaks } from './schema-breaks.js';

/** Whatever `before` has must be in `after` too, and pass `compare`. */
const eachKept = (before = {}, after = {}, prefix, compare) =>
  Object.entries(before).flatMap(([name, old]) =>
    Object.hasOwn(after, name) ? compare(old, after[name], prefix + name) : [`${prefix}${name}: is gone`],
  );

const routesOf = ({ paths }) =>
  Object.fromEntries(
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
    ),
  );

/** Its parameters, and whether it needs a body, as the schema of one object. */
function requestOf({ parameters, requestBody }) {
  const parts = parameters.map((parameter) => ({ ...parameter, name: `${parameter.in}.${parameter.name}` }));
  if (requestBody) parts.push({ name: 'body', required: requestBody.required, schema: {} });
  return {
    type: 'object',
    properties: Object.fromEntries(parts.map(({ name, schema }) => [name, schema])),
    required: parts.filter(({ required }) => required).map(({ name }) => name),
  };
}

function openApiBreaks(...roots) {
  const contentBreaks = (old, now, at, sent) =>
    eachKept(old?.content, now?.content, `${at} `, (a, b, at) => schemaBreaks(a.schema, b.schema, { sent, at, roots }));
  return eachKept(...roots.map(routesOf), '', (old, now, route) => [
    // Generated clients name their methods after it.
    ...(old.operationId === now.operationId ? [] : [`${route}: is no longer named ${old.operationId}`]),
    ...schemaBreaks(requestOf(old), requestOf(now), { sent: true, at: `${route} request`, roots }),
    ...contentBreaks(old.requestBody, now.requestBody, `${route} body`, true),
    ...eachKept(old.responses, now.responses, `${route} reply `, (a, b, at) => contentBreaks(a, b, at, false)),
  ]);
}

function graphqlBreaks(...texts) {
  const schemas = texts.map((text) => buildSchema(text));
  const defaults = findDangerousChanges(...schemas).filter(
    ({ type }) => type === DangerousChangeType.ARG_DEFAULT_VALUE_CHANGE,
  );
  return [...findBreakingChanges(...schemas), ...defaults].map(({ description }) => description);
}

const eachSame = (advice) => (before, after) =>
  eachKept(before, after, '', (old, now, name) => (old === now ? [] : [`${name}: ${advice}`]));

const eachSchema = (sent) => (before, after) =>
  eachKept(before, after, '', (old, now, at) => schemaBreaks(old, now, { sent, at }));

/** By the name of its file, how each snapshot is compared. */
const SNAPSHOTS = {
  'openapi.json': openApiBreaks,
  'schema.graphql': graphqlBreaks,
  'topics.json': (...roots) => [
    ...schemaBreaks(...roots, { sent: false, at: 'message' }),
    ...eachKept(roots[0].$defs, roots[1].$defs, '', (old, now, at) => schemaBreaks(old, now, { sent: false, at })),
  ],
  'events.json': eachSchema(false),
  'commands.json': eachSchema(true),
  'settings.json': (before, after) => schemaBreaks(before, after, { sent: true, at: 'settings' }),
  'migrations.json': eachSame('was edited; add a migration'),
  'embedded.json': eachSame('differs, so an old data folder does not open'),
};

export function readSnapshots(folder) {
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  return Object.fromEntries(
    Object.keys(SNAPSHOTS).map((name) => [name, name.endsWith('.json') ? JSON.parse(read(name)) : read(name)]),
  );
}

export const breaksBetween = (before, after) =>
  Object.keys(before).flatMap((name) => SNAPSHOTS[name](before[name], after[name]).map((text) => `${name}: ${text}`));
