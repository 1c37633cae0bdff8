import { SqlMigration } from './sql-migration.js';
import { contextSchema, tenantTable } from './tenancy.js';

export class Agents1798156800003 extends SqlMigration {
  protected readonly sql = `
    ${contextSchema('agents')}

    CREATE TABLE agents.agents (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      title text NOT NULL,
      description text,
      input_variables text NOT NULL,
      output_variable text NOT NULL,
      data_sources text[] NOT NULL,
      roles text[],
      active boolean NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('agents.agents')}

    -- Totals belong to a code and outlive the agent, as its runs do.
    CREATE TABLE agents.usage (
      tenant uuid NOT NULL,
      agent text COLLATE "C" NOT NULL,
      completed bigint NOT NULL,
      failed bigint NOT NULL,
      cancelled bigint NOT NULL,
      input_tokens bigint NOT NULL,
      output_tokens bigint NOT NULL,
      PRIMARY KEY (tenant, agent)
    );
    ${tenantTable('agents.usage', 'SELECT, INSERT, UPDATE')}`;
}
