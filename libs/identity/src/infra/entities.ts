import { EntitySchema } from 'typeorm';
import { CODED_COLUMNS, jsonColumn, type CodedRow } from '#platform';
import type { Identity, IssuerFields, ProviderFields, SignInFields } from '../contract/index.js';

export interface UserRow extends CodedRow {
  id: string;
  name: string;
  email: string | null;
  roles: string[];
  identity: Identity | null;
  disabled: boolean;
  /** The `iat` of the newest token that the roles were taken from. */
  claimsAt: number;
}

export const Users = new EntitySchema<UserRow>({
  name: 'users',
  schema: 'identity',
  columns: {
    ...CODED_COLUMNS,
    id: { type: 'uuid' },
    name: jsonColumn(),
    email: jsonColumn(),
    roles: { type: 'text', array: true },
    identity: jsonColumn(),
    disabled: { type: 'boolean' },
    claimsAt: { name: 'claims_at', type: 'float8' },
  },
});

export interface KeyRow {
  tenant: string;
  id: string;
  user: string;
  digest: string;
  name: string | null;
  createdAt: Date;
  expiresAt: Date | null;
  permissions: string[] | null;
  lastUsedAt: Date | null;
}

export const Keys = new EntitySchema<KeyRow>({
  name: 'keys',
  schema: 'identity',
  columns: {
    tenant: { type: 'uuid', primary: true },
    id: { type: 'uuid', primary: true },
    user: { name: 'user_id', type: 'uuid' },
    digest: { type: 'text' },
    name: jsonColumn(),
    createdAt: { name: 'created_at', type: 'timestamptz' },
    expiresAt: { name: 'expires_at', type: 'timestamptz', nullable: true },
    permissions: { type: 'text', array: true, nullable: true },
    lastUsedAt: { name: 'last_used_at', type: 'timestamptz', nullable: true },
  },
});

export interface SecretRow extends CodedRow {
  origin: string;
  header: string;
  prefix: string;
  sealed: string;
}

export const Secrets = new EntitySchema<SecretRow>({
  name: 'secrets',
  schema: 'identity',
  columns: {
    ...CODED_COLUMNS,
    origin: { type: 'text' },
    header: { type: 'text' },
    prefix: { type: 'text' },
    sealed: { type: 'text' },
  },
});

export interface ConnectionRow extends CodedRow {
  url: string;
}

export const Connections = new EntitySchema<ConnectionRow>({
  name: 'connections',
  schema: 'identity',
  columns: { ...CODED_COLUMNS, url: { type: 'text' } },
});

export interface HubRow extends CodedRow {
  url: string;
  hubTenant: string;
}

export const Hubs = new EntitySchema<HubRow>({
  name: 'hubs',
  schema: 'identity',
  columns: { ...CODED_COLUMNS, url: { type: 'text' }, hubTenant: { name: 'hub_tenant', type: 'uuid' } },
});

export type IssuerRow = CodedRow & IssuerFields;

export const Issuers = new EntitySchema<IssuerRow>({
  name: 'issuers',
  schema: 'identity',
  columns: {
    ...CODED_COLUMNS,
    issuer: jsonColumn(),
    jwksUrl: jsonColumn('jwks_url'),
    keys: jsonColumn(),
    algorithms: { type: 'text', array: true },
    speaksFor: jsonColumn('speaks_for'),
  },
});

/** `sealed` is the client's secret, or empty. */
export type SignInRow = CodedRow & { fields: SignInFields; sealed: string };

export const SignIns = new EntitySchema<SignInRow>({
  name: 'sign_ins',
  schema: 'identity',
  columns: { ...CODED_COLUMNS, fields: jsonColumn(), sealed: { type: 'text' } },
});

export type OriginsRow = CodedRow & { origins: string[] };

export const Origins = new EntitySchema<OriginsRow>({
  name: 'origins',
  schema: 'identity',
  columns: { ...CODED_COLUMNS, origins: { type: 'text', array: true } },
});

/** `sealed` is empty with no key, and after a rebuild that found the key lost. */
export type ModelProviderRow = CodedRow & ProviderFields & { sealed: string };

export const ModelProviders = new EntitySchema<ModelProviderRow>({
  name: 'model_providers',
  schema: 'identity',
  columns: {
    ...CODED_COLUMNS,
    baseUrl: { name: 'base_url', type: 'text' },
    api: { type: 'text' },
    contextWindow: { name: 'context_window', type: 'int', nullable: true },
    maxTokens: { name: 'max_tokens', type: 'int', nullable: true },
    imageModel: { name: 'image_model', type: 'text', nullable: true },
    hasKey: { name: 'has_key', type: 'boolean' },
    sealed: { type: 'text' },
  },
});
