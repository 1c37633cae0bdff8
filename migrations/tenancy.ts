// Released migrations depend on the exact SQL that these give. Add a helper; do not change one.

/** Confines a table to the transaction's tenant, and gives the application's role the listed rights on it. */
export function tenantTable(table: string, rights = 'SELECT, INSERT, UPDATE, DELETE'): string {
  return `
    ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own_tenant ON ${table} TO runledger_app
      USING (tenant = nullif(current_setting('runledger.tenant', true), '')::uuid);
    -- The owner runs migrations and the functions that span tenants. The application's role never is the owner.
    CREATE POLICY owner ON ${table} TO CURRENT_USER USING (true);
    GRANT ${rights} ON ${table} TO runledger_app;`;
}

/** One of the few functions that span tenants. It runs as the schema's owner, and only the application may call it. */
export function spanningFunction(name: string, signature: string, body: string): string {
  return `
    CREATE FUNCTION ${name} ${signature}
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    -- A function keeps its plans, and one made while a table was small must not scan it once it is large.
    SET enable_seqscan = off SET jit = off AS $body$
    #variable_conflict use_column
    ${body}
    $body$;
    REVOKE ALL ON FUNCTION ${name} FROM PUBLIC;
    GRANT EXECUTE ON FUNCTION ${name} TO runledger_app;`;
}

/** For a function that every run calls. PostgreSQL would plan it anew for each short array, which costs more than running it. */
export function plannedOnce(name: string): string {
  return `ALTER FUNCTION ${name} SET plan_cache_mode = force_generic_plan;`;
}

export function contextSchema(name: string): string {
  return `CREATE SCHEMA IF NOT EXISTS ${name}; GRANT USAGE ON SCHEMA ${name} TO runledger_app;`;
}
