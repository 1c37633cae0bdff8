import { SqlMigration } from './sql-migration.js';

// The audit log is the two tables of events, read in time order. Its queries repeat these predicates word for word.
// Row-level security keeps functions of a column out of an index's keys, but not out of its predicate.
const READ_OF_ONE = `type = 'RunsRead' AND length(facts) < 64`;
const BY_HAND = `(actor IS NOT NULL OR type = 'RunErased') AND coalesce(facts, '') NOT LIKE '%"copied":true%'
  AND (seq > 1 OR facts NOT LIKE '%"parent":%' AND facts NOT LIKE '%"retryOf":%' AND facts NOT LIKE '%"trigger":%')`;

export class AuditLog1798156800021 extends SqlMigration {
  protected readonly sql = `
    -- The predicates that are always true keep reads of a stream on the primary key.
    CREATE INDEX events_by_time ON platform.events (tenant, at, stream) WHERE at > '-infinity';
    CREATE INDEX events_by_actor ON platform.events (tenant, actor, at) WHERE at > '-infinity';
    CREATE INDEX events_by_type ON platform.events (tenant, type, at) WHERE at > '-infinity';
    CREATE INDEX reads_by_run ON platform.events (tenant, facts, at) WHERE ${READ_OF_ONE};
    CREATE INDEX events_naming_runs ON platform.events (tenant, at) WHERE facts LIKE '%"run%' AND NOT (${READ_OF_ONE});

    -- A run that nobody touches after its start has one entry in each of the first two.
    CREATE INDEX deeds_by_time ON execution.events (tenant, at) WHERE ${BY_HAND};
    CREATE INDEX deeds_by_actor ON execution.events (tenant, actor, at) WHERE ${BY_HAND};
    CREATE INDEX deeds_by_type ON execution.events (tenant, type, at) WHERE ${BY_HAND} AND type <> 'RunStarted';`;
}
