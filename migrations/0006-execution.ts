import { SqlMigration } from './sql-migration.js';
import { contextSchema, tenantTable } from './tenancy.js';

export class Execution1798156800006 extends SqlMigration {
  protected readonly sql = `
    ${contextSchema('execution')}

    -- Kept when a workflow is deleted, so that its runs replay.
    CREATE TABLE execution.plans (
      tenant uuid NOT NULL,
      workflow text COLLATE "C" NOT NULL,
      version int NOT NULL,
      plan text NOT NULL,
      PRIMARY KEY (tenant, workflow, version)
    );
    ${tenantTable('execution.plans', 'SELECT, INSERT')}

    -- The columns stand widest first, so that a row needs no padding.
    CREATE TABLE execution.events (
      tenant uuid NOT NULL,
      run uuid NOT NULL,
      at timestamptz(3) NOT NULL,
      seq int NOT NULL,
      step int,
      format smallint NOT NULL,
      type text NOT NULL,
      actor text,
      node text,
      facts text,
      hash bytea NOT NULL,
      digest bytea,
      salt uuid,
      payload text,
      PRIMARY KEY (tenant, run, seq)
    );
    ${tenantTable('execution.events', 'SELECT')}

    CREATE TABLE execution.runs (
      tenant uuid NOT NULL,
      -- A version 7 UUID: it holds the time of the start, and orders lists.
      id uuid NOT NULL,

      -- Who may append. An unfinished run has an owner, is queued, or waits for a signal.
      head_seq int NOT NULL,
      head_hash bytea NOT NULL,
      epoch int NOT NULL DEFAULT 1,
      owner uuid,
      queued_at timestamptz,
      -- Owners that died with it since it last made progress.
      crashes int NOT NULL DEFAULT 0,
      revision int NOT NULL,

      -- The read model.
      status text NOT NULL,
      agent text COLLATE "C",
      workflow text COLLATE "C" NOT NULL,
      version int NOT NULL,
      user_id uuid NOT NULL,
      user_code text NOT NULL,
      parent uuid,
      -- The run of which it is a fork or, with "retries", the one retry.
      origin uuid,
      retries boolean NOT NULL DEFAULT false,
      erased boolean NOT NULL DEFAULT false,
      labels text,
      input_tokens float8,
      output_tokens float8,
      ended_at timestamptz,
      start_key text COLLATE "C",

      -- With tracing on: the traceparent of its span, and the id of that span's parent. No event holds them.
      trace text,
      PRIMARY KEY (tenant, id)
    ) WITH (fillfactor = 90);
    -- The predicates that are always true keep look-ups by id on the primary key, also in a table never analysed.
    CREATE INDEX runs_by_user ON execution.runs (tenant, user_id, id) WHERE user_id IS NOT NULL;
    CREATE INDEX runs_by_workflow ON execution.runs (tenant, workflow, id) WHERE workflow IS NOT NULL;
    CREATE INDEX runs_by_status ON execution.runs (tenant, status, id) WHERE status <> 'completed';
    CREATE INDEX runs_by_owner ON execution.runs (owner) WHERE owner IS NOT NULL;
    CREATE INDEX runs_in_queue ON execution.runs (tenant, queued_at) WHERE queued_at IS NOT NULL;
    CREATE UNIQUE INDEX runs_by_start_key ON execution.runs (tenant, user_id, start_key) WHERE start_key IS NOT NULL;
    CREATE INDEX runs_by_parent ON execution.runs (parent) WHERE parent IS NOT NULL;
    CREATE INDEX runs_by_origin ON execution.runs (origin) WHERE origin IS NOT NULL;
    CREATE UNIQUE INDEX runs_retried_once ON execution.runs (tenant, origin) WHERE retries;
    ${tenantTable('execution.runs', 'SELECT')}

    CREATE TABLE execution.run_labels (
      tenant uuid NOT NULL,
      label text COLLATE "C" NOT NULL,
      run uuid NOT NULL,
      PRIMARY KEY (tenant, label, run)
    );
    ${tenantTable('execution.run_labels', 'SELECT')}

    -- Digests of the documents and people that a run's headers name.
    CREATE TABLE execution.run_marks (
      tenant uuid NOT NULL,
      mark text COLLATE "C" NOT NULL,
      run uuid NOT NULL,
      PRIMARY KEY (tenant, mark, run)
    );
    ${tenantTable('execution.run_marks', 'SELECT')}

    -- What a run's owner is yet to turn into an event: a cancellation, a child's end, a timer.
    CREATE TABLE execution.signals (
      tenant uuid NOT NULL,
      run uuid NOT NULL,
      key text COLLATE "C" NOT NULL,
      due_at timestamptz NOT NULL,
      input text NOT NULL,
      PRIMARY KEY (tenant, run, key)
    );
    CREATE INDEX signals_by_time ON execution.signals (due_at);
    ${tenantTable('execution.signals', 'SELECT, INSERT')}

    -- One lease per process, for all the runs that it owns.
    CREATE TABLE execution.workers (id uuid PRIMARY KEY, lease_until timestamptz NOT NULL);`;
}
