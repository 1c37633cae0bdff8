import { SqlMigration } from './sql-migration.js';
import { contextSchema, plannedOnce, spanningFunction, tenantTable } from './tenancy.js';

export class Identity1798156800002 extends SqlMigration {
  protected readonly sql = `
    ${contextSchema('identity')}

    CREATE TABLE identity.tenants (
      tenant uuid PRIMARY KEY,
      code text COLLATE "C" NOT NULL UNIQUE,
      name text NOT NULL,
      created_at timestamptz NOT NULL
    );
    ${tenantTable('identity.tenants', 'SELECT, INSERT')}

    CREATE TABLE identity.users (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      id uuid NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      name text NOT NULL,
      email text,
      roles text[] NOT NULL,
      identity text,
      disabled boolean NOT NULL DEFAULT false,
      -- The "iat" of the newest token that the user's roles were taken from.
      claims_at float8 NOT NULL DEFAULT 0,
      PRIMARY KEY (tenant, code),
      UNIQUE (tenant, id)
    );
    CREATE UNIQUE INDEX users_by_identity ON identity.users (tenant, identity) WHERE identity IS NOT NULL;
    ${tenantTable('identity.users')}

    CREATE TABLE identity.keys (
      tenant uuid NOT NULL,
      id uuid NOT NULL,
      user_id uuid NOT NULL,
      digest text COLLATE "C" NOT NULL UNIQUE,
      name text,
      created_at timestamptz NOT NULL,
      expires_at timestamptz,
      permissions text[],
      last_used_at timestamptz,
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX keys_by_user ON identity.keys (tenant, user_id, id);
    ${tenantTable('identity.keys')}

    CREATE TABLE identity.secrets (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      origin text NOT NULL,
      header text NOT NULL,
      prefix text NOT NULL,
      sealed text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('identity.secrets')}

    -- The installation's own keys, each sealed with RUNLEDGER_SECRET_KEY.
    CREATE TABLE identity.signing_keys (purpose text PRIMARY KEY, sealed text NOT NULL);

    ${spanningFunction(
      'identity.signing_key',
      '(wanted text, candidate text) RETURNS TABLE (sealed text)',
      `BEGIN
        INSERT INTO identity.signing_keys VALUES (wanted, candidate) ON CONFLICT DO NOTHING;
        RETURN QUERY SELECT sealed FROM identity.signing_keys WHERE purpose = wanted;
      END`,
    )}

    ${spanningFunction(
      'identity.key_holders',
      `(digests text[]) RETURNS TABLE (
        digest text, tenant uuid, id uuid, code text, roles text[], disabled boolean,
        "keyId" uuid, permissions text[], "keyExpiresAt" timestamptz
      )`,
      `BEGIN
        -- At most one write a minute for each key, and no request waits for another's.
        UPDATE identity.keys SET last_used_at = now() WHERE digest = ANY (ARRAY(
          SELECT digest FROM identity.keys
          WHERE digest = ANY (digests) AND coalesce(last_used_at < now() - interval '1 minute', true)
            AND coalesce(expires_at > now(), true)
          FOR UPDATE SKIP LOCKED
        ));
        RETURN QUERY SELECT k.digest, u.tenant, u.id, u.code, u.roles, u.disabled, k.id, k.permissions, k.expires_at
        FROM identity.keys k JOIN identity.users u ON u.tenant = k.tenant AND u.id = k.user_id
        WHERE k.digest = ANY (digests);
      END`,
    )}
    ${plannedOnce('identity.key_holders')}

    ${spanningFunction(
      'identity.tenants_by_id',
      '(ids uuid[]) RETURNS SETOF identity.tenants',
      'BEGIN RETURN QUERY SELECT * FROM identity.tenants WHERE tenant = ANY (ids); END',
    )}

    ${spanningFunction(
      'identity.list_tenants',
      '(first_code text, most int) RETURNS SETOF identity.tenants',
      'BEGIN RETURN QUERY SELECT * FROM identity.tenants WHERE code >= first_code ORDER BY code LIMIT most; END',
    )}`;
}
