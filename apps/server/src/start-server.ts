import { createServer, type Server } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { Module, type INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import type { FastifyInstance } from 'fastify';
import { ENABLE_VECTORS, MIGRATIONS } from '#migrations';
import {
  BackgroundLoop,
  Database,
  DataDirectory,
  exportTraces,
  httpAdapter,
  Log,
  migrate,
  PlatformModule,
  Requests,
  Settings,
  startEmbeddedDatabase,
  type Environment,
  type MigrationPlan,
} from '#platform';
import { serveConsole } from './console-page.js';
import { CONTEXTS } from './contexts.js';
import { FrontDoor } from './front-door.js';

const VACUUM_MS = 30_000;

@Module({})
class ServerModule {}

export interface RunningServer {
  /** Where this machine reaches it. */
  url: string;
  settings: Settings;
  folder: DataDirectory | undefined;
  log: Log;
  stop(): Promise<void>;
}

/** What was opened, to be closed in the reverse order. */
type Closers = (() => unknown)[];

/** The login that owns the schema of the database at `url`. */
export function ownerOf(env: Environment, url: string): Pick<MigrationPlan, 'url' | 'setting'> {
  if (env.DATABASE_MIGRATION_URL) return { url: env.DATABASE_MIGRATION_URL, setting: 'DATABASE_MIGRATION_URL' };
  return { url, setting: env.DATABASE_URL ? 'DATABASE_URL' : 'RUNLEDGER_DATA_DIR' };
}

export async function migrationPlan(env: Environment, url: string, db: Database): Promise<MigrationPlan> {
  return {
    ...ownerOf(env, url),
    appLogin: await db.login(),
    migrations: MIGRATIONS,
    options: env.OPENAI_EMBEDDING_MODEL ? [{ setting: 'OPENAI_EMBEDDING_MODEL', sql: ENABLE_VECTORS }] : [],
  };
}

async function openDatabase(
  env: Environment,
  folder: DataDirectory | undefined,
  log: Log,
  closers: Closers,
): Promise<Database> {
  const entities = CONTEXTS.flatMap((context) => context.entities);
  const embedded = folder && (await startEmbeddedDatabase(folder.databasePath));
  if (embedded) closers.push(() => embedded.stop());
  const url = embedded?.url ?? env.DATABASE_URL ?? '';
  const db = await Database.open(url, embedded !== undefined, entities, log);
  closers.push(() => db.close());
  await migrate(await migrationPlan(env, url, db));
  if (embedded) {
    const vacuum = new BackgroundLoop('Vacuum', VACUUM_MS, log, () => db.vacuum().then(() => false));
    vacuum.start();
    closers.push(() => vacuum.stop());
  }
  return db;
}

async function closeAll(closers: Closers): Promise<void> {
  for (const close of closers.splice(0).reverse()) await close();
}

function openFolder(given: Environment, closers: Closers): { folder?: DataDirectory; keys: Settings['keys'] } {
  const folder = given.DATABASE_URL ? undefined : DataDirectory.open(given.RUNLEDGER_DATA_DIR);
  closers.push(() => folder?.close());
  const keys = folder?.keys(given) ?? {
    operator: given.RUNLEDGER_OPERATOR_KEY ?? '',
    secret: given.RUNLEDGER_SECRET_KEY ?? '',
  };
  return { folder, keys };
}

/** Makes every provider, and starts none. */
async function assemble(settings: Settings, db: Database, log: Log, server: Server) {
  const root = { module: ServerModule, imports: [PlatformModule.forRoot(settings, db, log), ...CONTEXTS] };
  const adapter = httpAdapter(server);
  const app = await NestFactory.create(root, adapter, { logger: false, bodyParser: false, abortOnError: false });
  return { app, adapter };
}

async function open(given: Environment, allowSelf: boolean, closers: Closers): Promise<Omit<RunningServer, 'stop'>> {
  const log = new Log(given.RUNLEDGER_LOG_LEVEL);
  closers.push(await exportTraces(given, log));
  const { folder, keys } = openFolder(given, closers);

  const door = new FrontDoor();
  const url = await door.listen(given.HOST, given.PORT);
  closers.push(() => door.close());
  const { hostname, port } = new URL(url);
  const self = {
    RUNLEDGER_PUBLIC_URL: url,
    RUNLEDGER_ALLOWED_HOSTS: [{ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 80) }],
  };
  const env = allowSelf ? { ...given, ...self } : given;
  const settings = new Settings(env, keys, env.RUNLEDGER_PUBLIC_URL ?? url);

  const db = await openDatabase(env, folder, log, closers);
  const { app, adapter } = await assemble(settings, db, log, door.server);
  closers.push(() => app.close());
  const fastify = adapter.getInstance<FastifyInstance>();
  const listener = app.get(Requests).watch(fastify);
  if (settings.hasRole('api')) await fastify.register((pages) => serveConsole(pages, settings.publicUrl));
  await app.init();
  await fastify.ready();
  door.admit(listener);
  closers.push(() => door.drain());
  return { url, settings, folder, log };
}

/** Migrates and serves. With `allowSelf`, workflows may call this server's own address and no other private one. */
export async function startServer(env: Environment, { allowSelf = false } = {}): Promise<RunningServer> {
  // On a machine with much memory, V8 lets the heap grow to four times what is alive before it collects.
  setFlagsFromString('--heap-growing-percent=100');
  const closers: Closers = [];
  const stop = (): Promise<void> => closeAll(closers);
  try {
    return { ...(await open(env, allowSelf, closers)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Migrates, and lends out the contexts with their init hooks not run: no port, worker, relay or consumer. */
export async function withIdleContexts<T>(
  given: Environment,
  work: (app: INestApplicationContext) => Promise<T>,
): Promise<T> {
  const closers: Closers = [];
  try {
    const env = { ...given, RUNLEDGER_ROLES: [] };
    const log = new Log(env.RUNLEDGER_LOG_LEVEL);
    const { folder, keys } = openFolder(env, closers);
    const db = await openDatabase(env, folder, log, closers);
    const settings = new Settings(env, keys, env.RUNLEDGER_PUBLIC_URL ?? 'http://localhost');
    const { app } = await assemble(settings, db, log, createServer());
    // The one hook that is wanted: it puts the handlers on the buses, so that questions are answered.
    app.get(CqrsModule).onApplicationBootstrap();
    return await work(app);
  } finally {
    await closeAll(closers);
  }
}
