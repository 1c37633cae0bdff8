import { Injectable } from '@nestjs/common';
import { workflowAccess } from '#contract/workflows';
import { LIMITS, invalid, notFound, RunledgerError, toPage, type Caller, type InputOf, type Page } from '#kernel';
import { Clock, Database, Handles, Ledger, Questions } from '#platform';
import {
  endOfMoment,
  getHold,
  HOLD_STREAM,
  HoldPlaced,
  HoldReleased,
  listHolds,
  placeHold,
  releaseHold,
  type Hold,
  type RunSelection,
} from '../../contract/index.js';
import { activeHolds, listHoldRows, requireHold, writeHold } from '../../infra/erasure/hold-rows.js';
import { lockErasure } from '../../infra/erasure/lock.js';
import { oweScrub } from '../../infra/erasure/run-eraser.js';
import { newRunId } from '../../infra/run-ids.js';
import { listRunRows } from '../../infra/run-list.js';
import { findRun } from '../../infra/run-rows.js';
import { forgetLabels, namesOf, noteLabels } from './chosen-labels.js';
import { NamedUsers } from './named-users.js';

export function placed(
  id: string,
  terms: Pick<Hold, 'reason' | 'selection' | 'labelNames'>,
  by: string,
  at: Date,
): Hold {
  return { id, ...terms, active: true, placedBy: by, createdAt: at.toISOString(), releasedAt: null };
}

export const labelled = (hold: Hold, label?: string[]): Hold => ({ ...hold, selection: { ...hold.selection, label } });

export const released = (hold: Hold, at: Date): Hold => ({
  ...labelled(hold),
  active: false,
  releasedAt: at.toISOString(),
});

@Injectable()
export class Holds {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly users: NamedUsers,
    private readonly questions: Questions,
  ) {}

  @Handles(placeHold)
  async place(caller: Caller, { reason, label: given, ...filter }: InputOf<typeof placeHold>): Promise<Hold> {
    const user = await this.users.idOf(caller.tenant, 'user', filter.user);
    const approver = await this.users.idOf(caller.tenant, 'approver', filter.approver);
    await this.requireMatchable(caller, filter);
    const label = given?.length ? given : undefined;
    const run = filter.run?.toLowerCase();
    const terms = { reason, selection: { ...filter, user, approver, run }, labelNames: namesOf(label) };
    const id = newRunId(this.clock.now());
    return this.db.inTenant(caller, async (tx) => {
      await lockErasure(tx);
      if (run && !(await findRun(tx, run))) throw notFound('run', run);
      if ((await activeHolds(tx)).length >= LIMITS.activeHolds) {
        const message = `A tenant has at most ${LIMITS.activeHolds} holds in force; release one first`;
        throw invalid([{ code: 'too-many-holds', message }]);
      }
      const stream = await this.ledger.open(tx, HOLD_STREAM + id);
      const { updatedAt } = await stream.append(HoldPlaced, terms, { hold: id, run });
      await noteLabels(stream, label);
      const hold = labelled(placed(id, terms, caller.user.id, updatedAt), label);
      await writeHold(tx, hold);
      return hold;
    });
  }

  @Handles(releaseHold)
  release(caller: Caller, input: InputOf<typeof releaseHold>): Promise<Hold> {
    return this.db.inTenant(caller, async (tx) => {
      const { id } = await requireHold(tx, input.id);
      const stream = await this.ledger.open(tx, HOLD_STREAM + id);
      // Again under the lock, so that of two releases one is recorded.
      const before = await requireHold(tx, id);
      if (!before.active) throw new RunledgerError('conflict', 'The hold has been released already');
      const { updatedAt } = await stream.append(
        HoldReleased,
        { reason: input.reason },
        { hold: id, run: before.selection.run },
      );
      await forgetLabels(stream, before.selection.label);
      const hold = released(before, updatedAt);
      await writeHold(tx, hold);
      if (before.selection.label) await oweScrub(tx, 'holds');
      return hold;
    });
  }

  @Handles(getHold)
  get(caller: Caller, { id }: InputOf<typeof getHold>): Promise<Hold> {
    return this.db.inTenant(caller, (tx) => requireHold(tx, id));
  }

  @Handles(listHolds)
  async list(caller: Caller, filter: InputOf<typeof listHolds>): Promise<Page<Hold>> {
    const holds = await this.db.inTenant(caller, (tx) => listHoldRows(tx, filter));
    return toPage(
      holds,
      filter.limit,
      ({ id }) => id,
      (hold) => hold,
    );
  }

  /** A slip that holds nothing would show only once the runs are gone. A deleted workflow is known by its runs. */
  private async requireMatchable({ tenant }: Caller, { agent, workflow, from, to }: RunSelection): Promise<void> {
    const refusal = (field: string, code: string, why: string): RunledgerError =>
      invalid([{ code, field, message: `${field}: ${why}` }]);
    if (from && to && Date.parse(from) >= endOfMoment(to))
      throw refusal('from', 'invalid-field', 'must not be after `to`');
    for (const [field, code] of Object.entries({ agent, workflow })) {
      if (code === undefined || (await this.questions.ask(workflowAccess, { tenant, code }))) continue;
      const runs = await this.db.inTenant({ tenant }, (tx) => listRunRows(tx, { workflow: code, limit: 0 }));
      if (runs.length === 0)
        throw refusal(field, `unknown-${field}`, `there is no ${field} "${code}", nor a run of one`);
    }
  }
}
