import { NIL } from 'uuid';
import type { Rebuild } from '#platform';
import { indexKey } from '../../infra/run-rows.js';
import { readHistory } from './run-history.js';

const LABELS_AT_ONCE = 1000;

interface LabelRow {
  label: string;
  run: string;
  /** Those in the run's row. */
  labels: string | null;
}

const hasLabel = (labels: Record<string, string> | undefined, key: string): boolean =>
  Object.entries(labels ?? {}).some((pair) => indexKey(...pair) === key);

function isInRow({ label, labels }: LabelRow): boolean {
  try {
    return hasLabel(JSON.parse(labels ?? '{}') as Record<string, string>, label);
  } catch {
    // The row of a tampered run was not put right, and can hold anything.
    return false;
  }
}

/** Labels have no index by run, so they get one pass of their own, after the runs' rows are right. */
export async function removeStrayLabels(rebuild: Rebuild): Promise<void> {
  let last: Omit<LabelRow, 'labels'> | undefined = { label: '', run: NIL };
  while (last) {
    const after = [last.label, last.run];
    const page: LabelRow[] = await rebuild.inKeyOrder((tx) =>
      tx.query<LabelRow>(
        `SELECT label, run, (SELECT labels FROM execution.runs WHERE tenant = $1 AND id = l.run)
         FROM execution.run_labels l WHERE tenant = $1 AND (label, run) > ($2, $3)
         ORDER BY label, run LIMIT ${LABELS_AT_ONCE}`,
        [tx.tenant, ...after],
      ),
    );
    for (const { label, run } of page.filter((row) => !isInRow(row))) {
      await rebuild.transaction(async (tx) => {
        const history = await readHistory(tx, run);
        if (history.is === 'tampered') return;
        if (history.is === 'intact' && hasLabel(history.state.start.data.labels, label)) return;
        await tx.query('SELECT execution.remove_label($1, $2)', [label, run]);
      });
    }
    last = page[LABELS_AT_ONCE - 1];
  }
}
