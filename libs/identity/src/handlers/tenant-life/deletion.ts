import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { RunledgerError, type InputOf, type Operator, type OutputOf } from '#kernel';
import { BackgroundLoop, Database, Handles, Log } from '#platform';
import { deleteTenant } from '../../contract/index.js';
import { deletionsUnderWay, tenantWithCode } from '../tenants.js';

const POLL_MS = 10_000;
const ANSWER_MS = 5000;
const LOOK_MS = 50;

const REFUSALS = {
  active: 'Only a suspended tenant can be deleted; suspend it first',
  held: 'The tenant has a legal hold in force, which one of its admins must release first',
};

/** The order is stored, and any process carries it out. One that was given before a restore goes on in the pause. */
@Injectable()
export class TenantDeletion implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: BackgroundLoop;

  constructor(
    private readonly db: Database,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop('Deleting tenants', POLL_MS, log, () => this.deleteSome());
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.loop.stop();
  }

  @Handles(deleteTenant)
  async delete(
    _operator: Operator,
    { code, confirm }: InputOf<typeof deleteTenant>,
  ): Promise<OutputOf<typeof deleteTenant>> {
    const { id } = await tenantWithCode(this.db, code);
    if (confirm !== code)
      throw new RunledgerError('invalid', `confirm: must be "${code}" again, since a deletion cannot be undone`);
    const [order] = await this.db.call<{ refusal: keyof typeof REFUSALS | null }>('identity.order_deletion', [id]);
    if (order?.refusal) throw new RunledgerError('conflict', REFUSALS[order.refusal]);
    this.log.info('The operator has ordered the deletion of a tenant', { tenant: id, code });
    this.loop.nudge();
    for (const until = performance.now() + ANSWER_MS; performance.now() < until;) {
      await delay(LOOK_MS);
      if (!(await deletionsUnderWay(this.db)).includes(id)) return { deleted: true };
    }
    return { deleted: false };
  }

  private async deleteSome(): Promise<boolean> {
    let more = false;
    for (const tenant of await deletionsUnderWay(this.db)) {
      // No row while another process has the turn.
      const [turn] = await this.db.call<{ finished: boolean }>('identity.delete_some', [tenant]);
      if (turn?.finished) this.log.info('A tenant has been deleted', { tenant });
      else if (turn) more = true;
    }
    return more;
  }
}
