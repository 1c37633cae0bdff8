import { Injectable, type OnApplicationBootstrap, type OnApplicationShutdown } from '@nestjs/common';
import { NIL } from 'uuid';
import type { Scope } from '#kernel';
import { BackgroundLoop } from '../concurrency/background-loop.js';
import { Database } from '../database/database.js';
import { Handles } from '../dispatch/bindings.js';
import { Ledger, type OpenStream } from '../ledger/ledger.js';
import { Log } from '../log.js';
import { CatchUp } from '../messaging/catch-up.js';
import { readStream } from '../rebuild/history.js';
import {
  getInstallation,
  INSTALLATION_STREAM,
  InstallationRestored,
  InstallationResumed,
  PAUSED,
  RESTORE_WARNINGS,
  resumeInstallation,
  type InstallationView,
} from '../contract/index.js';

const POLL_MS = 5000;

interface State {
  generation: number;
  restoredAt: Date | null;
  backupAt: Date | null;
  settled: boolean;
  paused: boolean;
}

function view({ paused, generation, restoredAt, backupAt }: State): InstallationView {
  return {
    paused,
    generation,
    restoredAt: restoredAt?.toISOString() ?? null,
    backupAt: backupAt?.toISOString() ?? null,
    warnings: paused ? RESTORE_WARNINGS : [],
  };
}

export async function isPaused(db: Database): Promise<boolean> {
  const [row] = await db.call<{ is_paused: boolean }>('platform.is_paused');
  return row?.is_paused ?? true;
}

/** Takes an installation from a restore to its resumption. Any process may do each part, and do it again. */
@Injectable()
export class Installation implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly loop: BackgroundLoop;
  private readonly stopping = new AbortController();
  private warnedOf: number | undefined;

  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly catchUp: CatchUp,
    private readonly log: Log,
  ) {
    this.loop = new BackgroundLoop('Looking for a restore', POLL_MS, log, () => this.settled().then(() => false));
  }

  onApplicationBootstrap(): void {
    this.loop.start();
  }

  async onApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await this.loop.stop();
  }

  @Handles(getInstallation)
  async get(): Promise<InstallationView> {
    return view(await this.state());
  }

  /** The ledgers come first, so that no effect is ever ahead of the record that allowed it. */
  @Handles(resumeInstallation)
  async resume(): Promise<InstallationView> {
    const { paused, generation } = await this.settled();
    if (paused) {
      for await (const tenant of this.tenants()) {
        await this.record({ tenant, actor: 'operator' }, async (stream, last) => {
          if (last?.type === InstallationRestored.type)
            await stream.append(InstallationResumed, { generation }, { generation });
        });
      }
      await this.db.call('platform.resume', [generation]);
      this.log.info('The operator has resumed the installation');
    }
    return this.get();
  }

  /** For a copy that the database cannot tell from the original: of its files, or by point-in-time recovery. */
  async markRestored(): Promise<InstallationView> {
    await this.db.call('platform.mark_restored', [null, false]);
    return this.get();
  }

  private async state(): Promise<State> {
    const [state] = await this.db.call<State>('platform.installation_state');
    if (!state) throw new Error('The row of platform.installation is missing');
    return state;
  }

  private async settled(): Promise<State> {
    const state = await this.state();
    const { generation, restoredAt, backupAt, warnings } = view(state);
    if (state.paused && this.warnedOf !== generation) {
      this.log.warn(`${PAUSED} until \`runledger resume\``, { backupAt, warnings });
      this.warnedOf = generation;
    }
    if (state.settled) return state;

    for await (const tenant of this.tenants()) {
      await this.record({ tenant, actor: 'operator' }, async (stream, last) => {
        if (last?.generation !== generation)
          await stream.append(InstallationRestored, { generation, restoredAt, backupAt }, { generation, backupAt });
      });
      await this.catchUp.run(tenant, this.stopping.signal);
    }
    await this.db.call('platform.settle_restore', [generation]);
    return state;
  }

  private async *tenants(): AsyncGenerator<string> {
    for (let after: string = NIL; ;) {
      this.stopping.signal.throwIfAborted();
      const [next] = await this.db.call<{ id: string }>('platform.tenant_after', [after]);
      if (!next) return;
      yield (after = next.id);
    }
  }

  private record(
    scope: Scope,
    write: (stream: OpenStream, last: { type: string; generation?: number } | undefined) => Promise<void>,
  ): Promise<void> {
    return this.db.inTenant(scope, async (tx) => {
      const stream = await this.ledger.open(tx, INSTALLATION_STREAM);
      const [last] = await readStream(tx, INSTALLATION_STREAM, stream.head.seq - 1, 1);
      await write(stream, last && { ...(JSON.parse(last.facts ?? '{}') as object), type: last.type });
    });
  }
}
