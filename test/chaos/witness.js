// What the chaos test adds to its own database.

/** Notes which process created, claimed, released and appended to each run, apart from anything the product says. */
export const WITNESS = `
  CREATE TABLE public.witness (n bigserial, run uuid, act text, process text, at timestamptz DEFAULT clock_timestamp());
  CREATE FUNCTION public.witness() RETURNS trigger LANGUAGE plpgsql AS $$
  DECLARE process text := current_setting('application_name');
  BEGIN
    IF NEW.head_hash IS DISTINCT FROM OLD.head_hash THEN
      INSERT INTO public.witness (run, act, process) VALUES (NEW.id, CASE TG_OP WHEN 'INSERT' THEN 'create' ELSE 'append' END, process);
    END IF;
    IF NEW.epoch > OLD.epoch OR (TG_OP = 'INSERT' AND NEW.owner IS NOT NULL) THEN
      INSERT INTO public.witness (run, act, process) VALUES (NEW.id, 'claim', process);
    ELSIF NEW.owner IS NULL AND OLD.owner IS NOT NULL THEN
      INSERT INTO public.witness (run, act, process) VALUES (NEW.id, CASE WHEN NEW.crashes > OLD.crashes THEN 'reap' ELSE 'release' END, process);
    END IF;
    RETURN NULL;
  END $$;
  CREATE TRIGGER witness AFTER INSERT OR UPDATE ON execution.runs FOR EACH ROW EXECUTE FUNCTION public.witness();`;

/** Takes away all that keeps a former owner out: the comparison of head, epoch and owner, and the events' unique key. */
export async function breakFencing(sql) {
  const [{ source }] = await sql(`SELECT pg_get_functiondef('execution.append'::regproc) AS source`);
  const broken = source
    .replace(/AND head_seq = e\."seqBefore".*?;/, ';')
    .replace('WHERE accepted[n];', 'WHERE accepted[n] ON CONFLICT DO NOTHING;');
  if (broken.includes('AND epoch = e.epoch')) throw new Error('The fence was not found in execution.append');
  await sql(broken);
}
