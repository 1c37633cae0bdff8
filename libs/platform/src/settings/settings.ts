import { readFileSync, statSync } from 'node:fs';
import { parse as parseEnvFile } from 'dotenv';
import { z } from 'zod';
import { parseAllowedHost } from '../outbound/address-guard.js';
import { NETWORK_SETTINGS } from './network.js';
import { MONITORING_SETTINGS } from './monitoring.js';
import { SIGN_IN_SETTINGS } from './sign-in.js';
import { flag, listOf, number, oneOf, webAddress } from './values.js';

/** Why the process cannot start, in words for the operator. */
export class StartupError extends Error {}

export const DEFAULT_DATA_DIR = '.runledger';
const PROCESS_ROLES = ['api', 'worker', 'indexer'] as const;

const key = z.string().min(32, 'must have at least 32 characters');

const databaseAddress = z.string().regex(/^postgres(ql)?:\/\//, 'must be a postgres:// address');

const allowedHost = z.string().transform((text, context) => {
  const host = parseAllowedHost(text);
  if (!host) context.addIssue({ code: 'custom', message: `"${text}" is neither host nor host:port` });
  return host ?? z.NEVER;
});

const price = z
  .string()
  .regex(/^[^=]+=\d+(\.\d+)?\/\d+(\.\d+)?$/, 'must be like model=0.25/2, with input and output for a million tokens')
  .transform((text) => {
    const [model = '', both = ''] = text.split('=');
    const [input = 0, output = 0] = both.split('/').map(Number);
    return { model, input, output };
  });

export const Environment = z.object({
  HOST: z.string().default('127.0.0.1'),
  PORT: number.int().min(0).max(65535).default(4100),
  RUNLEDGER_DATA_DIR: z.string().default(DEFAULT_DATA_DIR),
  DATABASE_URL: databaseAddress.optional(),
  DATABASE_MIGRATION_URL: databaseAddress.optional(),
  KAFKA_BROKERS: listOf(z.string().regex(/^[^:/]+:\d+$/, 'must be host:port, separated by commas')).optional(),
  KAFKA_TOPIC_PREFIX: z
    .string()
    .regex(/^[\w.-]{1,100}$/, 'may hold letters, digits, ".", "_" and "-"')
    .default('runledger'),
  KAFKA_PARTITIONS: number.int().min(1).default(6),
  KAFKA_REPLICATION_FACTOR: number.int().min(1).optional(),
  KAFKA_TLS: flag.default(false),
  KAFKA_TLS_CA_FILE: z.string().optional(),
  KAFKA_TLS_CERT_FILE: z.string().optional(),
  KAFKA_TLS_KEY_FILE: z.string().optional(),
  KAFKA_SASL_MECHANISM: oneOf('plain', 'scram-sha-256', 'scram-sha-512').default('plain'),
  KAFKA_SASL_USERNAME: z.string().optional(),
  KAFKA_SASL_PASSWORD: z.string().optional(),
  RUNLEDGER_ROLES: listOf(oneOf(...PROCESS_ROLES))
    .refine((roles) => roles.length > 0, 'must name a role')
    .default([...PROCESS_ROLES]),
  RUNLEDGER_OPERATOR_KEY: key.optional(),
  RUNLEDGER_SECRET_KEY: key.optional(),
  RUNLEDGER_PREVIOUS_SECRET_KEY: key.optional(),
  RUNLEDGER_PUBLIC_URL: webAddress.transform((url) => url.replace(/\/+$/, '')).optional(),
  RUNLEDGER_ALLOWED_HOSTS: listOf(allowedHost).default([]),
  RUNLEDGER_LEASE_SECONDS: number.min(1).max(3600).default(15),
  RUNLEDGER_WORKER_SLOTS: number.int().min(1).default(2500),
  RUNLEDGER_MODEL_PRICES: listOf(price).default([]),
  RUNLEDGER_MODEL_STALL_SECONDS: number.positive().max(3600).default(60),
  RUNLEDGER_MODEL_API: oneOf('chat-completions', 'responses').optional(),
  RUNLEDGER_MODEL_CONTEXT_WINDOW: number.int().min(1).optional(),
  RUNLEDGER_MODEL_MAX_TOKENS: number.int().min(1).optional(),
  RUNLEDGER_LOG_LEVEL: oneOf('debug', 'info', 'warn', 'error', 'silent').default('info'),
  SMTP_URL: z.url({ protocol: /^smtps?$/, error: 'must be an smtp:// or smtps:// address' }).optional(),
  SMTP_FROM: z
    .string()
    .regex(/^[^\p{Cc}]+@[^\p{Cc}]+$/u, 'must be a mail address, with or without a name')
    .optional(),
  OPENAI_BASE_URL: webAddress.optional(),
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_MODEL: z.string().optional(),
  OPENAI_IMAGE_MODEL: z.string().optional(),
  OPENAI_EMBEDDING_MODEL: z.string().optional(),
  OPENAI_EMBEDDING_BASE_URL: webAddress.optional(),
  OPENAI_EMBEDDING_API_KEY: z.string().optional(),
  ...NETWORK_SETTINGS,
  ...MONITORING_SETTINGS,
  ...SIGN_IN_SETTINGS,
});
export type Environment = z.output<typeof Environment>;
type SettingName = keyof Environment;

const NEEDS: readonly (readonly [given: SettingName, ...anyOf: SettingName[]])[] = [
  ['DATABASE_URL', 'RUNLEDGER_OPERATOR_KEY'],
  ['DATABASE_URL', 'RUNLEDGER_SECRET_KEY'],
  ['DATABASE_MIGRATION_URL', 'DATABASE_URL'],
  ['KAFKA_BROKERS', 'DATABASE_URL'],
  ['KAFKA_TLS_CERT_FILE', 'KAFKA_TLS_KEY_FILE'],
  ['KAFKA_TLS_KEY_FILE', 'KAFKA_TLS_CERT_FILE'],
  ['KAFKA_SASL_MECHANISM', 'KAFKA_SASL_USERNAME'],
  ['KAFKA_SASL_USERNAME', 'KAFKA_SASL_PASSWORD'],
  ['KAFKA_SASL_PASSWORD', 'KAFKA_SASL_USERNAME'],
  ['OPENAI_BASE_URL', 'OPENAI_MODEL', 'OPENAI_EMBEDDING_MODEL', 'OPENAI_IMAGE_MODEL'],
  ['OPENAI_IMAGE_MODEL', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'],
  ['OPENAI_EMBEDDING_MODEL', 'OPENAI_API_KEY', 'OPENAI_BASE_URL', 'OPENAI_EMBEDDING_BASE_URL'],
  ['OPENAI_EMBEDDING_API_KEY', 'OPENAI_EMBEDDING_BASE_URL'],
  ['SMTP_URL', 'SMTP_FROM'],
  ['OPENAI_MODEL', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'],
];

/** The process's environment laid over the `.env` file. A blank value is an unset one. */
export function readVariables(): Record<string, string> {
  // A folder of that name is most often a Python environment.
  const isFile = statSync('.env', { throwIfNoEntry: false })?.isDirectory() === false;
  const file = isFile ? parseEnvFile(readFileSync('.env')) : {};
  const given = (variables: NodeJS.Dict<string>): [string, string][] =>
    Object.entries(variables).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  return Object.fromEntries([...given(file), ...given(process.env)]);
}

export function parseEnvironment(variables: Record<string, string>): Environment {
  const result = Environment.safeParse(variables);
  const faults = result.error?.issues.map((issue) => `${String(issue.path[0])}: ${issue.message}`) ?? [];
  for (const [given, ...anyOf] of NEEDS) {
    if (variables[given] && !anyOf.some((name) => variables[name])) {
      faults.push(`${anyOf.join(' or ')}: must be set when ${given} is`);
    }
  }
  if (!result.success || faults.length > 0) throw new StartupError(faults.join('\n'));
  return result.data;
}

/** The first seals and signs. The other is only accepted, while a rotation lasts. */
export type SecretKeys = readonly [string, ...string[]];

export function secretKeysOf(env: Environment, keys: Omit<Settings['keys'], 'operator'>): SecretKeys {
  const previous = env.RUNLEDGER_PREVIOUS_SECRET_KEY ?? keys.previous;
  return previous === undefined ? [keys.secret] : [keys.secret, previous];
}

/** The environment, with what is only known once the data folder is open and the port is bound. */
export class Settings {
  constructor(
    readonly env: Environment,
    readonly keys: { operator: string; secret: string; previous?: string },
    readonly publicUrl: string,
  ) {}

  get secretKeys(): SecretKeys {
    return secretKeysOf(this.env, this.keys);
  }

  hasRole(role: (typeof PROCESS_ROLES)[number]): boolean {
    return this.env.RUNLEDGER_ROLES.includes(role);
  }
}
