// Usage: node scripts/release/snapshot.js FOLDER URL KEY
// Writes down all that programs may rely on, from the built code and from a server that runs it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { buildClientSchema, getIntrospectionQuery, lexicographicSortSchema, printSchema } from 'graphql';
import { z } from 'zod';
import { MIGRATIONS } from '#migrations';
import { Environment } from '#platform/settings';
import { clientOf } from './client.js';
import { runEventSchemas } from './run-events.js';

const [folder, url, key] = process.argv.slice(2);
const api = clientOf(url, key);
const sorted = (entries) => Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1)));
const schemaOf = (schema) => z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });

async function graphql() {
  const { data } = await api.post('/graphql', { query: getIntrospectionQuery() });
  return printSchema(lexicographicSortSchema(buildClientSchema(data)));
}

async function events() {
  const contexts = readdirSync('libs').filter((name) => existsSync(`libs/${name}/src/contract`));
  const contracts = await Promise.all(contexts.map((name) => import(`#contract/${name}`)));
  const defined = contracts.flatMap(Object.values).filter((value) => value?.type && value.data instanceof z.ZodType);
  return sorted([
    ...defined.map(({ type, data }) => [type, schemaOf(data)]),
    ...Object.entries(runEventSchemas()).map(([type, schema]) => [`run/${type}`, schema]),
  ]);
}

/** A command's arguments and flags, as the schema of one object. */
function commandSchema({ registeredArguments, options }) {
  const parts = [
    ...registeredArguments.map((part, index) => ({ ...part, names: [`argument ${index + 1}`], needed: part.required })),
    ...options.map((part) => ({ ...part, names: [part.long, part.short].filter(Boolean), needed: part.mandatory })),
  ];
  const valueOf = ({ flags, required, optional, variadic, argChoices, defaultValue }) => ({
    type: flags && !required && !optional ? 'boolean' : variadic ? ['string', 'array'] : 'string',
    enum: argChoices,
    default: defaultValue,
  });
  return {
    type: 'object',
    properties: Object.fromEntries(parts.flatMap((part) => part.names.map((name) => [name, valueOf(part)]))),
    required: parts.filter(({ needed }) => needed).map(({ names }) => names[0]),
  };
}

async function commands() {
  const { program } = await import('../../dist/apps/server/src/cli/program.js');
  // Loading the command line also runs it, so it is given something harmless to do.
  program.configureOutput({ writeOut: () => undefined });
  process.argv.splice(2, Infinity, '--help');
  await import('../../bin/runledger.js');
  const below = (parent, prefix) =>
    parent.commands.flatMap((command) =>
      [command.name(), ...command.aliases()].flatMap((name) => [
        [prefix + name, commandSchema(command)],
        ...below(command, `${prefix}${name} `),
      ]),
    );
  return sorted(below(program, ''));
}

/** A restore runs today's text of an old migration. Only its digest shows that installations ran another. */
async function migrations() {
  const digests = {};
  for (const Migration of MIGRATIONS) {
    const hash = createHash('sha256');
    await new Migration().up({ query: async (sql) => void hash.update(sql) });
    digests[Migration.name] = hash.digest('hex');
  }
  return digests;
}

/** PostgreSQL opens a folder only where these are its own. */
async function embeddedFormat() {
  const database = await PGlite.create();
  const { rows } = await database.query('SELECT pg_control_version, catalog_version_no FROM pg_control_system()');
  await database.close();
  return rows[0];
}

const snapshots = {
  'openapi.json': await api.get('/openapi.json'),
  'schema.graphql': await graphql(),
  'topics.json': JSON.parse(execFileSync(process.execPath, ['scripts/event-schemas.js'], { encoding: 'utf8' })),
  'events.json': await events(),
  'commands.json': await commands(),
  'settings.json': schemaOf(Environment),
  'migrations.json': await migrations(),
  'embedded.json': await embeddedFormat(),
};
for (const [name, content] of Object.entries(snapshots))
  writeFileSync(join(folder, name), `${typeof content === 'string' ? content : JSON.stringify(content, null, 1)}\n`);
