import { SqlMigration } from './sql-migration.js';
import { spanningFunction, tenantTable } from './tenancy.js';

export class Models1798156800017 extends SqlMigration {
  protected readonly sql = `
    CREATE TABLE identity.model_providers (
      tenant uuid NOT NULL,
      code text COLLATE "C" NOT NULL,
      version int NOT NULL,
      updated_at timestamptz NOT NULL,
      base_url text NOT NULL,
      api text NOT NULL,
      context_window int,
      max_tokens int,
      image_model text,
      has_key boolean NOT NULL,
      sealed text NOT NULL,
      PRIMARY KEY (tenant, code)
    );
    ${tenantTable('identity.model_providers')}

    -- A picture is stored before the event that names it, which may then never come.
    CREATE TABLE execution.images (
      tenant uuid NOT NULL,
      id uuid NOT NULL,
      run uuid NOT NULL,
      -- Its run has ended, and an event names it.
      settled boolean NOT NULL DEFAULT false,
      media_type text NOT NULL,
      sha256 text NOT NULL,
      model text NOT NULL,
      input_tokens float8,
      output_tokens float8,
      content bytea NOT NULL,
      PRIMARY KEY (tenant, id)
    );
    ALTER TABLE execution.images ALTER content SET STORAGE EXTERNAL;
    CREATE INDEX images_by_run ON execution.images (tenant, run);
    CREATE INDEX images_unsettled ON execution.images (tenant, id) WHERE NOT settled;
    ${tenantTable('execution.images', 'SELECT, INSERT')}

    ${spanningFunction(
      'execution.settle_images',
      '() RETURNS void',
      `DECLARE
        picture record;
      BEGIN
        FOR picture IN
          SELECT i.tenant, i.id, i.run FROM execution.images i
          WHERE NOT i.settled
            AND (SELECT r.ended_at FROM execution.runs r WHERE r.tenant = i.tenant AND r.id = i.run) IS NOT NULL
          LIMIT 10000 FOR UPDATE SKIP LOCKED
        LOOP
          IF EXISTS (
            SELECT FROM execution.events
            WHERE tenant = picture.tenant AND run = picture.run AND strpos(facts, picture.id::text) > 0
          ) THEN
            UPDATE execution.images SET settled = true WHERE tenant = picture.tenant AND id = picture.id;
          ELSE
            DELETE FROM execution.images WHERE tenant = picture.tenant AND id = picture.id;
          END IF;
        END LOOP;
      END`,
    )}`;
}
