import { SqlMigration } from './sql-migration.js';
import { plannedOnce, spanningFunction, tenantTable } from './tenancy.js';

/** Notes what each statement adds to or takes from a table. `size` is that of one row. */
function metered(table: string, size: string): string {
  const meter = `${table}_meter`;
  const note = (rows: string, sign: string): string =>
    `INSERT INTO platform.storage SELECT tenant, ${sign}sum(${size}) FROM ${rows} GROUP BY tenant;`;
  const trigger = (operation: string, tables: string): string =>
    `CREATE TRIGGER meter_${operation} AFTER ${operation} ON ${table} REFERENCING ${tables}
     FOR EACH STATEMENT EXECUTE FUNCTION ${meter}();`;
  return `
    ${spanningFunction(
      meter,
      '() RETURNS trigger',
      `BEGIN
        IF TG_OP <> 'DELETE' THEN ${note('added', '')} END IF;
        IF TG_OP <> 'INSERT' THEN ${note('taken', '-')} END IF;
        RETURN NULL;
      END`,
    )}
    ${trigger('insert', 'NEW TABLE AS added')}
    ${trigger('update', 'OLD TABLE AS taken NEW TABLE AS added')}
    ${trigger('delete', 'OLD TABLE AS taken')}`;
}

const PAYLOAD = 'coalesce(octet_length(payload), 0)';
const USAGE_ROW = `(
  tenant uuid, day text, agent text, "userId" uuid, model text,
  calls float8, "inputTokens" float8, "outputTokens" float8, cost float8, "unpricedCalls" float8
)`;

export class Quotas1798156800023 extends SqlMigration {
  protected readonly sql = `
    -- What the operator has set for a tenant. With no row, or a null, there is no bound.
    CREATE TABLE platform.standings (
      tenant uuid PRIMARY KEY,
      suspended boolean NOT NULL DEFAULT false,
      requests_per_minute int,
      concurrent_runs int,
      storage_bytes float8,
      tokens float8,
      token_period text NOT NULL DEFAULT 'month'
    );
    CREATE INDEX standings_suspended ON platform.standings (tenant) WHERE suspended;
    ${tenantTable('platform.standings')}

    -- Token buckets. A crash only refills them, so they need no log.
    CREATE UNLOGGED TABLE platform.request_buckets (tenant uuid PRIMARY KEY, level float8 NOT NULL, at timestamptz NOT NULL);
    ${tenantTable('platform.request_buckets', 'SELECT')}

    -- A tenant's bytes are the sum of its rows. Writers only add rows, so none waits for another.
    CREATE TABLE platform.storage (tenant uuid NOT NULL, bytes bigint NOT NULL);
    CREATE INDEX storage_by_tenant ON platform.storage (tenant);
    ${tenantTable('platform.storage', 'SELECT')}
    ${metered('platform.events', PAYLOAD)}
    ${metered('execution.events', PAYLOAD)}
    ${metered('execution.images', 'octet_length(content)')}
    ${metered('retrieval.bodies', 'octet_length(text)')}

    ${spanningFunction(
      'platform.add_up_storage',
      '() RETURNS void',
      `BEGIN
        IF NOT pg_try_advisory_xact_lock(hashtextextended('storage', 0)) THEN RETURN; END IF;
        WITH gone AS (
          DELETE FROM platform.storage
          WHERE tenant = ANY (ARRAY(SELECT tenant FROM platform.storage GROUP BY tenant HAVING count(*) > 1)) RETURNING *
        )
        INSERT INTO platform.storage SELECT tenant, sum(bytes) FROM gone GROUP BY tenant;
      END`,
    )}

    -- Whatever acts by itself passes these over.
    ${spanningFunction(
      'platform.suspended_tenants',
      '() RETURNS uuid[]',
      'BEGIN RETURN ARRAY(SELECT tenant FROM platform.standings WHERE suspended); END',
    )}
    ALTER FUNCTION platform.suspended_tenants STABLE;

    -- Also takes each tenant's requests from its bucket, as far as that goes, and gives its stamp.
    ${spanningFunction(
      'platform.take_standings',
      `(tenants uuid[], requests int[]) RETURNS TABLE (
        id uuid, suspended boolean, "requestsPerMinute" int, "concurrentRuns" int, "storageBytes" float8, tokens float8,
        "tokenPeriod" text, "storedBytes" float8, granted int, stamp text
      )`,
      `DECLARE s record; available float8;
      BEGIN
        FOR id, granted IN SELECT * FROM unnest(tenants, requests) ORDER BY 1 LOOP
          SELECT * INTO s FROM platform.standings WHERE tenant = id;
          IF s.requests_per_minute IS NOT NULL AND granted > 0 THEN
            INSERT INTO platform.request_buckets AS b VALUES (s.tenant, s.requests_per_minute, clock_timestamp())
            ON CONFLICT (tenant) DO UPDATE SET at = clock_timestamp(), level = least(
              s.requests_per_minute, b.level + extract(epoch FROM clock_timestamp() - b.at) * s.requests_per_minute / 60
            ) RETURNING level INTO available;
            granted := least(granted, greatest(floor(available), 0));
            UPDATE platform.request_buckets SET level = available - granted WHERE tenant = s.tenant;
          END IF;
          RETURN QUERY SELECT id, s.suspended IS TRUE, s.requests_per_minute, s.concurrent_runs, s.storage_bytes, s.tokens,
            coalesce(s.token_period, 'month'),
            (SELECT sum(bytes)::float8 FROM platform.storage WHERE tenant = id AND s.storage_bytes IS NOT NULL),
            granted, (SELECT stamp FROM platform.stamps WHERE tenant = id);
        END LOOP;
      END`,
    )}
    ${plannedOnce('platform.take_standings')}

    -- Calls to models, by the day (UTC) of their answers. "agent" is the workflow's code.
    CREATE TABLE execution.usage (
      tenant uuid NOT NULL,
      day date NOT NULL,
      agent text COLLATE "C" NOT NULL,
      user_id uuid NOT NULL,
      model text COLLATE "C" NOT NULL,
      calls float8 NOT NULL,
      input_tokens float8 NOT NULL,
      output_tokens float8 NOT NULL,
      PRIMARY KEY (tenant, day, agent, user_id, model)
    );
    ${tenantTable('execution.usage')}

    -- With its caller's rights. Rows are taken in order, so that two group commits never wait for each other.
    CREATE FUNCTION execution.add_usage(spendings json[]) RETURNS void LANGUAGE plpgsql AS $body$
    BEGIN
      INSERT INTO execution.usage AS u
      SELECT tenant, day, agent, "userId", model, sum(calls), sum("inputTokens"), sum("outputTokens")
      FROM unnest(spendings) AS list, json_to_recordset(list) AS x (
        tenant uuid, day date, agent text, "userId" uuid, model text, calls float8, "inputTokens" float8, "outputTokens" float8
      ) GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
      ON CONFLICT (tenant, day, agent, user_id, model) DO UPDATE SET calls = u.calls + excluded.calls,
        input_tokens = u.input_tokens + excluded.input_tokens, output_tokens = u.output_tokens + excluded.output_tokens;
    END $body$;

    -- With its caller's rights too, so within a tenant's transaction it sees that tenant alone.
    CREATE FUNCTION execution.usage_report(only_tenant uuid, first_day date, last_day date, grouped text[], prices json, skip int, most int)
    RETURNS TABLE ${USAGE_ROW} LANGUAGE sql STABLE AS $body$
      SELECT CASE WHEN 'tenant' = ANY (grouped) THEN u.tenant END, CASE WHEN 'day' = ANY (grouped) THEN to_char(u.day, 'YYYY-MM-DD') END,
        CASE WHEN 'agent' = ANY (grouped) THEN u.agent END, CASE WHEN 'user' = ANY (grouped) THEN u.user_id END,
        CASE WHEN 'model' = ANY (grouped) THEN u.model END,
        sum(u.calls), sum(u.input_tokens), sum(u.output_tokens),
        round(sum(u.input_tokens::numeric * p.input + u.output_tokens::numeric * p.output) / 1e6, 12)::float8,
        coalesce(sum(u.calls) FILTER (WHERE p.model IS NULL), 0)
      FROM execution.usage u LEFT JOIN json_to_recordset(prices) AS p (model text, input numeric, output numeric) ON p.model = u.model
      WHERE (only_tenant IS NULL OR u.tenant = only_tenant) AND u.day BETWEEN first_day AND last_day
      GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5 OFFSET skip LIMIT most
    $body$;

    ${spanningFunction(
      'execution.usage_of_tenants',
      `(first_day date, last_day date, grouped text[], prices json, skip int, most int) RETURNS TABLE ${USAGE_ROW}`,
      'BEGIN RETURN QUERY SELECT * FROM execution.usage_report(NULL, first_day, last_day, grouped, prices, skip, most); END',
    )}

    CREATE TABLE execution.prices (tenant uuid PRIMARY KEY, models text NOT NULL);
    ${tenantTable('execution.prices')}

    -- How many runs each first run has set off. That one may lie in another tenant or installation.
    CREATE TABLE execution.trees (
      tenant uuid NOT NULL,
      root uuid NOT NULL,
      runs int NOT NULL,
      at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (tenant, root)
    );
    CREATE INDEX trees_by_time ON execution.trees (at);
    ${tenantTable('execution.trees')}
    ${spanningFunction(
      'execution.forget_trees',
      '() RETURNS void',
      `BEGIN DELETE FROM execution.trees WHERE at < now() - interval '1 day'; END`,
    )}`;
}
