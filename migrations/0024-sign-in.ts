import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

export class SignIn1798156800024 extends SqlMigration {
  protected readonly sql = `
    -- A tenant's provider. It has one at most, as it has one list of origins.
    CREATE TABLE identity.sign_ins (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      fields text NOT NULL,
      sealed text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('identity.sign_ins')}

    CREATE TABLE identity.origins (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      origins text[] NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    CREATE INDEX origins_by_origin ON identity.origins USING gin (origins) WITH (fastupdate = off);
    ${tenantTable('identity.origins')}

    ${spanningFunction(
      'identity.listed_origins',
      '(wanted text[]) RETURNS TABLE (origin text)',
      `BEGIN
        RETURN QUERY SELECT w FROM unnest(wanted) w WHERE EXISTS (SELECT FROM identity.origins WHERE origins @> ARRAY[w]);
      END`,
    )}

    -- With no key, the user signed in at the provider.
    CREATE TABLE identity.sessions (
      tenant uuid NOT NULL,
      id uuid NOT NULL,
      user_id uuid NOT NULL,
      key_id uuid,
      digest text COLLATE "C" NOT NULL UNIQUE,
      expires_at timestamptz NOT NULL,
      last_used_at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX sessions_by_user ON identity.sessions (tenant, user_id);
    CREATE INDEX sessions_by_end ON identity.sessions (tenant, expires_at);
    ${tenantTable('identity.sessions')}

    -- Gives only the sessions that hold. A use is noted once a minute, for the session and for its key.
    ${spanningFunction(
      'identity.session_holders',
      `(digests text[], idle_minutes float8) RETURNS TABLE (
        digest text, tenant uuid, id uuid, code text, roles text[], disabled boolean,
        "keyId" uuid, permissions text[], "keyExpiresAt" timestamptz, "sessionId" uuid, "expiresAt" timestamptz
      )`,
      `DECLARE idle_since timestamptz := now() - idle_minutes * interval '1 minute'; used_keys text[];
      BEGIN
        WITH used AS (
          UPDATE identity.sessions SET last_used_at = now() WHERE digest = ANY (ARRAY(
            SELECT digest FROM identity.sessions
            WHERE digest = ANY (digests) AND expires_at > now()
              AND last_used_at > idle_since AND last_used_at < now() - interval '1 minute'
            FOR UPDATE SKIP LOCKED
          )) RETURNING tenant, key_id
        )
        SELECT array_agg(k.digest) INTO used_keys FROM used JOIN identity.keys k ON k.tenant = used.tenant AND k.id = used.key_id;
        IF used_keys IS NOT NULL THEN PERFORM identity.key_holders(used_keys); END IF;

        RETURN QUERY
        SELECT s.digest, u.tenant, u.id, u.code, u.roles, u.disabled, k.id, k.permissions, k.expires_at, s.id, s.expires_at
        FROM identity.sessions s JOIN identity.users u ON u.tenant = s.tenant AND u.id = s.user_id
        LEFT JOIN identity.keys k ON k.tenant = s.tenant AND k.id = s.key_id
        WHERE s.digest = ANY (digests) AND s.expires_at > now() AND s.last_used_at > idle_since
          AND (s.key_id IS NULL OR k.id IS NOT NULL);
      END`,
    )}

    -- By a digest of the client's address, for a minute from the first. A crash only forgives them, so they need no log.
    CREATE UNLOGGED TABLE identity.failed_sign_ins (client text PRIMARY KEY, failures int NOT NULL, until timestamptz NOT NULL);
    CREATE INDEX failed_sign_ins_by_end ON identity.failed_sign_ins (until);

    ${spanningFunction(
      'identity.count_failed_sign_in',
      '(who text) RETURNS TABLE (failures int, seconds float8)',
      `BEGIN
        RETURN QUERY INSERT INTO identity.failed_sign_ins AS f VALUES (who, 1, now() + interval '1 minute')
        ON CONFLICT (client) DO UPDATE SET
          failures = CASE WHEN f.until > now() THEN f.failures + 1 ELSE 1 END,
          until = CASE WHEN f.until > now() THEN f.until ELSE excluded.until END
        RETURNING f.failures, extract(epoch FROM f.until - now())::float8;
        DELETE FROM identity.failed_sign_ins WHERE client = ANY (ARRAY(
          SELECT client FROM identity.failed_sign_ins WHERE until < now() LIMIT 100 FOR UPDATE SKIP LOCKED
        ));
      END`,
    )}`;
}
