// No engine: a row for each step, committed before the next effect, with all runs that wait sharing one insert.
import { randomUUID } from 'node:crypto';
import pg from 'pg';

const INSERT = { name: 'insert', text: 'INSERT INTO steps SELECT * FROM unnest($1::uuid[], $2::int[], $3::text[])' };

export async function start(url) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query('CREATE TABLE steps (run uuid, step int, result text, PRIMARY KEY (run, step))');
  let [waiting, writing] = [[], false];

  async function write() {
    while (waiting.length > 0) {
      const batch = waiting;
      waiting = [];
      const rows = batch.flatMap((each) => each.rows);
      await client.query({ ...INSERT, values: [0, 1, 2].map((column) => rows.map((row) => row[column])) });
      for (const { committed } of batch) committed();
    }
    writing = false;
  }
  const commit = (rows) =>
    new Promise((committed) => {
      waiting.push({ rows, committed });
      if (!writing) setImmediate(write);
      writing = true;
    });

  return async ({ steps, effect, input }) => {
    const run = randomUUID();
    const rows = [[run, 0, input]];
    let text = input;
    for (let step = 1; step <= steps; step++) {
      if (effect) text = await commit(rows.splice(0)).then(() => effect(text));
      rows.push([run, step, text]);
    }
    await commit(rows);
    return text;
  };
}
