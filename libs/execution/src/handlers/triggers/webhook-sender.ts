import { setMaxListeners } from 'node:events';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { LIMITS, CAUSE_HEADER, causeText, RunledgerError } from '#kernel';
import {
  BackgroundLoop,
  Clock,
  Database,
  isUnavailable,
  Log,
  OutboundClient,
  OutboundError,
  Settings,
} from '#platform';
import { type WebhookDefinition } from '../../contract/index.js';
import type { RunStarted } from '../../domain/events.js';
import { causeOf } from '../../domain/state.js';
import { pauseAfter, type Answer } from '../../domain/triggers/back-off.js';
import { retryAfterMs } from '../../infra/effects/refusals.js';
import { findRun, readEvents, toEvent } from '../../infra/run-rows.js';
import { Lanes } from '../../infra/triggers/lanes.js';
import type { Signed } from '../../infra/triggers/signed-things.js';
import { SigningSecrets } from '../../infra/triggers/signing-secrets.js';
import { deliveryId, settleTry, webhooks, type DueDelivery } from '../../infra/triggers/webhook-rows.js';
import { RunReader } from '../runs/run-reader.js';
import { summaryOf } from '../runs/run-views.js';

const [AT_ONCE, PER_WEBHOOK] = [1000, 4];
const [FORGET_MS, FORGET_AT_ONCE] = [10 * 60 * 1000, 5000];

/** Sends the ends of runs, at least once each, on workers and apart from the runs. */
@Injectable()
export class WebhookSender implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly lanes: Lanes<DueDelivery>;
  private readonly forgetting: BackgroundLoop;
  private readonly stopping = new AbortController();

  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
    private readonly secrets: SigningSecrets,
    private readonly outbound: OutboundClient,
    private readonly clock: Clock,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    const { deliverySeconds, deliveryDays } = LIMITS;
    const seconds = deliverySeconds + settings.env.RUNLEDGER_LEASE_SECONDS;
    setMaxListeners(AT_ONCE, this.stopping.signal);
    this.lanes = new Lanes<DueDelivery>(
      {
        name: 'Sending webhooks',
        atOnce: AT_ONCE,
        perLane: PER_WEBHOOK,
        laneOf: ({ tenant, webhook }) => `${tenant} ${webhook}`,
        claim: (full, most) => db.call('execution.claim_deliveries', [seconds, full, most]),
        perform: (due) => this.deliver(due),
      },
      log,
    );
    this.forgetting = new BackgroundLoop('Forgetting old deliveries', FORGET_MS, log, async () => {
      const [row] = await db.call<{ more: boolean }>('execution.forget_deliveries', [deliveryDays, FORGET_AT_ONCE]);
      return row?.more ?? false;
    });
  }

  onApplicationBootstrap(): void {
    if (!this.settings.hasRole('worker')) return;
    this.lanes.start();
    this.forgetting.start();
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.lanes.stop(), this.forgetting.stop()]);
  }

  private async deliver(due: DueDelivery): Promise<void> {
    const { tenant, run, tries } = due;
    const webhook = await this.db.inTenant({ tenant }, (tx) => webhooks.find(tx, due.webhook));
    if (!webhook) return;
    const answer = await this.send(due, webhook).catch((error: unknown) => this.answerFor(error));
    const isCutOff = answer.status === null && this.stopping.signal.aborted;
    const pause = isCutOff ? 0 : pauseAfter(tries, answer);
    await this.db.inTenant({ tenant }, (tx) => settleTry(tx, due, answer, pause));
    if (answer.error !== null && pause === null)
      this.log.warn('A webhook was not delivered, and is given up', { tenant, run, webhook: webhook.code, tries });
  }

  private answerFor(error: unknown): Answer {
    if (this.stopping.signal.aborted) return { status: null, error: 'The server stopped during the call' };
    if (isUnavailable(error)) throw error;
    if (error instanceof OutboundError || error instanceof RunledgerError)
      return { status: null, error: error.message };
    this.log.error('A webhook could not be sent', error);
    return { status: null, error: "Something went wrong; the server's log has the cause" };
  }

  private async send({ tenant, run }: DueDelivery, webhook: Signed<WebhookDefinition>): Promise<Answer> {
    const { code, definition, sealed } = webhook;
    const secrets = await this.secrets.inForce(['webhook', tenant, code], sealed);
    if (secrets.length === 0) return { status: null, error: "The webhook's secret is lost; give it a new one" };
    const { start, body } = await this.messageFor(tenant, run, definition);
    const { Webhook } = await import('standardwebhooks');
    const [id, now] = [deliveryId(definition, run), new Date(this.clock.now())];
    const { status, headers } = await this.outbound.request({
      url: new URL(definition.url),
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(id, now, body)).join(' '),
        [CAUSE_HEADER]: causeText(causeOf(run, start)),
      },
      credentials: {},
      body,
      timeoutMs: LIMITS.deliverySeconds * 1000,
      signal: this.stopping.signal,
      redirect: 'manual',
      wantsBody: () => false,
    });
    if (status >= 200 && status < 300) return { status, error: null };
    return { status, error: `The receiver answered ${status}`, retryAfterMs: retryAfterMs((name) => headers[name]) };
  }

  /** Read at each try, so that nothing is sent of a run that has been erased since. */
  private async messageFor(
    tenant: string,
    id: string,
    { includeOutput }: WebhookDefinition,
  ): Promise<{ start: RunStarted; body: string }> {
    const [row, [first]] = await this.db.inTenant(
      { tenant },
      async (tx) => [await findRun(tx, id), await readEvents(tx, id, 0, 1)] as const,
    );
    const start = first && toEvent({ ...first, payload: null });
    if (!row || start?.type !== 'RunStarted') throw new RunledgerError('tampered', "The run's start is missing");
    const { user: _user, labels: _labels, parent: _parent, ...summary } = summaryOf(row);
    const whole = includeOutput ? await this.reader.view(tenant, id) : undefined;
    const content = whole && { erased: whole.erased, output: whole.output, labels: whole.labels, error: whole.error };
    const data = { ...summary, trigger: start.facts.trigger ?? null, ...content };
    return { start, body: JSON.stringify({ type: `run.${row.status}`, timestamp: summary.endedAt, data }) };
  }
}
