import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

/** Has the owner's rights, but takes no tenant: `own` is the transaction's, and outside one the call fails. */
function confinedFunction(name: string, signature: string, statements: string, variables = ''): string {
  const own = `own CONSTANT uuid := current_setting('runledger.tenant')::uuid;`;
  return spanningFunction(name, signature, `DECLARE ${own} ${variables} BEGIN ${statements} END`);
}

const nextIn = (table: string, bound: string): string =>
  `(SELECT tenant FROM ${table} WHERE tenant ${bound} ORDER BY tenant LIMIT 1)`;
const NAMING_TENANTS = ['platform.streams', 'platform.events', 'identity.tenants', 'identity.users', 'identity.keys'];

/** What a rebuild needs beyond the application's rights. */
export class Rebuild1798156800010 extends SqlMigration {
  protected readonly sql = `
    -- The only one here that spans tenants. It gives an id and nothing else.
    ${spanningFunction(
      'identity.next_tenant',
      '(after uuid) RETURNS TABLE (id uuid)',
      `DECLARE lowest uuid := '00000000-0000-0000-0000-000000000000';
      BEGIN
        IF after IS NULL THEN
          RETURN QUERY SELECT least(${NAMING_TENANTS.map((table) => nextIn(table, '>= lowest')).join(', ')});
        ELSE
          RETURN QUERY SELECT least(${NAMING_TENANTS.map((table) => nextIn(table, '> after')).join(', ')});
        END IF;
      END`,
    )}

    -- With no code the row goes. False when another tenant has the code.
    ${confinedFunction(
      'identity.restore_tenant',
      '(its_code text, its_name text, created timestamptz) RETURNS boolean',
      `IF its_code IS NULL THEN
        DELETE FROM identity.tenants WHERE tenant = own;
      ELSE
        INSERT INTO identity.tenants VALUES (own, its_code, its_name, created)
        ON CONFLICT (tenant) DO UPDATE SET code = its_code, name = its_name, created_at = created;
      END IF;
      RETURN true;
      EXCEPTION WHEN unique_violation THEN RETURN false;`,
    )}

    -- A count of usage that is under way. It has taken in every applied run but those in (after, up_to].
    CREATE TABLE agents.recounts (tenant uuid PRIMARY KEY, after text COLLATE "C" NOT NULL, up_to text COLLATE "C" NOT NULL);
    ${tenantTable('agents.recounts')}
    CREATE TABLE agents.recounted (LIKE agents.usage INCLUDING ALL, doubtful boolean NOT NULL DEFAULT false);
    ${tenantTable('agents.recounted')}

    ${confinedFunction(
      'agents.adopt_recount',
      '() RETURNS void',
      `DELETE FROM agents.usage u WHERE tenant = own
        AND (SELECT doubtful FROM agents.recounted r WHERE r.tenant = own AND r.agent = u.agent) IS NOT TRUE;
      INSERT INTO agents.usage
      SELECT tenant, agent, completed, failed, cancelled, input_tokens, output_tokens FROM agents.recounted
      WHERE tenant = own ON CONFLICT DO NOTHING;
      DELETE FROM agents.recounted WHERE tenant = own;
      DELETE FROM agents.recounts WHERE tenant = own;`,
    )}

    ${confinedFunction(
      'workflows.remove_workflow',
      '(its_code text) RETURNS void',
      'DELETE FROM workflows.workflows WHERE tenant = own AND code = its_code;',
    )}

    ${confinedFunction(
      'execution.remove_plans',
      '(of_workflow text) RETURNS void',
      'DELETE FROM execution.plans WHERE tenant = own AND workflow = of_workflow;',
    )}

    ${confinedFunction(
      'execution.remove_label',
      '(its_label text, of_run uuid) RETURNS void',
      'DELETE FROM execution.run_labels WHERE tenant = own AND label = its_label AND run = of_run;',
    )}

    ${confinedFunction(
      'execution.remove_eventless_run',
      '(its_id uuid) RETURNS void',
      `DELETE FROM execution.runs WHERE tenant = own AND id = its_id
        AND NOT EXISTS (SELECT FROM execution.events WHERE tenant = own AND run = its_id);
      IF FOUND THEN DELETE FROM execution.signals WHERE tenant = own AND run = its_id; END IF;`,
    )}

    ${confinedFunction(
      'execution.restore_run',
      '(entry json) RETURNS void',
      `SELECT * INTO e FROM json_to_record(entry) AS x (
        run uuid, seq int, hash text, status text, "inputTokens" float8, "outputTokens" float8, "endedAt" timestamptz,
        revision int, agent text, workflow text, version int, "userId" uuid, "userCode" text, parent uuid, labels text,
        "labelKeys" text[], "startKey" text, "keyHeldBy" uuid, signals json, origin uuid, retries boolean, marks text[]
      );
      UPDATE execution.runs SET start_key = NULL WHERE tenant = own AND id = e."keyHeldBy";

      IF NOT EXISTS (SELECT FROM execution.runs WHERE tenant = own AND id = e.run) THEN
        -- The lost epoch is unknown. One read off the clock is above any that a former owner may still hold.
        INSERT INTO execution.runs (
          tenant, id, head_seq, head_hash, epoch, revision, status, workflow, version, user_id, user_code
        ) VALUES (
          own, e.run, e.seq, decode(e.hash, 'hex'), extract(epoch FROM now() - timestamptz '2020-01-01 UTC'),
          e.revision, e.status, e.workflow, e.version, e."userId", e."userCode"
        ) ON CONFLICT DO NOTHING;
      END IF;

      -- What the first event settles holds at any head. A row that is right is neither written nor locked.
      UPDATE execution.runs
      SET (revision, agent, workflow, version, user_id, user_code, parent, labels, start_key, origin, retries) =
        (e.revision, e.agent, e.workflow, e.version, e."userId", e."userCode", e.parent, e.labels, e."startKey", e.origin, e.retries IS TRUE)
      WHERE tenant = own AND id = e.run
        AND (revision, agent, workflow, version, user_id, user_code, parent, labels, start_key, origin, retries) IS DISTINCT FROM
          (e.revision, e.agent, e.workflow, e.version, e."userId", e."userCode", e.parent, e.labels, e."startKey", e.origin, e.retries IS TRUE);
      INSERT INTO execution.run_labels SELECT own, unnest(e."labelKeys"), e.run ON CONFLICT DO NOTHING;
      INSERT INTO execution.run_marks SELECT own, unnest(e.marks), e.run ON CONFLICT DO NOTHING;

      -- If the head has moved, the append that moved it has written these.
      UPDATE execution.runs
      SET (status, input_tokens, output_tokens, ended_at) = (e.status, e."inputTokens", e."outputTokens", e."endedAt")
      WHERE tenant = own AND id = e.run AND head_seq = e.seq
        AND (status, input_tokens, output_tokens, ended_at) IS DISTINCT FROM
          (e.status, e."inputTokens", e."outputTokens", e."endedAt");

      -- Given only for an unfinished run whose row was missing or said that it had ended.
      IF e.signals IS NOT NULL THEN
        UPDATE execution.runs SET queued_at = coalesce(queued_at, now())
        WHERE tenant = own AND id = e.run AND owner IS NULL AND ended_at IS NULL;
        INSERT INTO execution.signals
        SELECT own, e.run, s.key, coalesce(s."dueAt", now()), s.input
        FROM json_to_recordset(e.signals) AS s (key text, "dueAt" timestamptz, input text) ON CONFLICT DO NOTHING;
      END IF;`,
      'e record;',
    )}`;
}
