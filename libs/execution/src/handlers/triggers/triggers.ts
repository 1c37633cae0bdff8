import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { currentUser, findUsers } from '#contract/identity';
import {
  distinct,
  invalid,
  RunledgerError,
  toPage,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
  type User,
} from '#kernel';
import {
  Clock,
  Database,
  Handles,
  isUnavailable,
  Ledger,
  Questions,
  Rebuilds,
  Settings,
  Standings,
  type Rebuild,
} from '#platform';
import {
  deleteTrigger,
  getTrigger,
  listTriggers,
  putTrigger,
  rotateTriggerSecret,
  TriggerDefined,
  type Rotation,
  type Trigger,
  type TriggerDefinition,
} from '../../contract/index.js';
import { requireFittingInput } from '../../domain/admission.js';
import { nextTimeOf, requireSound } from '../../infra/triggers/schedule.js';
import { sampleInput } from '../../domain/triggers/trigger-input.js';
import { RunStarter } from '../../infra/run-starter.js';
import { SigningSecrets } from '../../infra/triggers/signing-secrets.js';
import { resetCount, schedule, triggers, type TriggerRow } from '../../infra/triggers/trigger-rows.js';
import { hookPath } from './hook-route.js';
import { targetOf } from './trigger-runs.js';

/** While these stay, so does an occurrence that is due. The user is among them since idempotency keys are per user. */
const TIMING = ['id', 'cron', 'timeZone', 'active', 'userId'] as const;
const sameTiming = (one: TriggerDefinition, other: TriggerDefinition | undefined): boolean =>
  TIMING.every((field) => one[field] === other?.[field]);

@Injectable()
export class Triggers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly questions: Questions,
    private readonly starter: RunStarter,
    private readonly secrets: SigningSecrets,
    private readonly standings: Standings,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  @Handles(putTrigger)
  async put(caller: Caller, { code, ifMatch, user: name, ...terms }: InputOf<typeof putTrigger>): Promise<Trigger> {
    const { tenant } = caller;
    const { type, cron, timeZone, active } = terms;
    if (cron !== null) requireSound({ cron, timeZone }, new Date(this.clock.now()));
    const [user] = await this.questions.ask(findUsers, { tenant, codes: [name] });
    if (!user) throw invalid([{ code: 'unknown-user', field: 'user', message: `user: there is no user "${name}"` }]);
    const fresh = { id: randomUUID(), userId: user.id, ...terms };
    // One whose agent has been closed can still be switched off.
    if (active) await this.requireStartable(tenant, user, fresh);
    const made = type === 'webhook' ? await this.secrets.make(['trigger', tenant, code]) : undefined;
    const noRoom = await this.standings.storageRefusal(tenant);

    const row = await this.db.inTenant(caller, async (tx) => {
      const { stream, before } = await triggers.prepare(this.ledger, tx, { code, ifMatch });
      // Each version keeps its input, but a full tenant can still switch a trigger off.
      if (noRoom && (active || !before?.definition.active)) throw noRoom;
      const definition = { ...fresh, id: before?.definition.id ?? fresh.id };
      const facts = { type, user: user.id, workflow: targetOf(definition).code, cron, timeZone, active };
      const appended = await stream.append(TriggerDefined, definition, facts);
      const sealed = made ? before?.sealed || made.sealed : '';
      await triggers.write(tx, { code, definition, sealed, ...appended });
      if (!sameTiming(definition, before?.definition))
        await schedule(tx, code, nextTimeOf(definition, appended.updatedAt));
      if (definition.runsPerDay !== before?.definition.runsPerDay) await resetCount(tx, code);
      return triggers.require(tx, code);
    });
    return { ...this.view(tenant, row, [user]), secret: row.sealed === made?.sealed ? made.secret : undefined };
  }

  @Handles(getTrigger)
  async get(caller: Caller, { code }: ByCode): Promise<Trigger> {
    const row = await this.db.inTenant(caller, (tx) => triggers.require(tx, code));
    return this.view(caller.tenant, row, await this.usersOf(caller, [row]));
  }

  @Handles(listTriggers)
  async list(caller: Caller, page: PageRequest): Promise<Page<Trigger>> {
    const rows = await this.db.inTenant(caller, (tx) => triggers.list(tx, page));
    const users = await this.usersOf(caller, rows);
    return toPage(
      rows,
      page.limit,
      ({ code }) => code,
      (row) => this.view(caller.tenant, row, users),
    );
  }

  @Handles(deleteTrigger)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, (tx) => triggers.delete(this.ledger, tx, input));
  }

  @Handles(rotateTriggerSecret)
  async rotate(caller: Caller, rotation: Rotation): Promise<Trigger> {
    const seen = await this.db.inTenant(caller, (tx) => triggers.require(tx, rotation.code));
    if (seen.definition.type !== 'webhook') throw new RunledgerError('conflict', 'A cron trigger has no secret');
    const users = await this.usersOf(caller, [seen]);
    const { row, secret } = await this.secrets.rotate(caller, triggers, seen, rotation);
    return { ...this.view(caller.tenant, row, users), secret };
  }

  @Rebuilds({ readModel: 'triggers', after: ['users'] })
  rebuild(rebuild: Rebuild): Promise<void> {
    return triggers.rebuild(
      rebuild,
      ({ type }) => type === 'webhook',
      async (tx, { code, definition }, before) => {
        if (!sameTiming(definition, before?.definition))
          await schedule(tx, code, nextTimeOf(definition, new Date(this.clock.now())));
      },
    );
  }

  /** A mistake shows now, and not at three in the morning. */
  private async requireStartable(tenant: string, user: User, definition: TriggerDefinition): Promise<void> {
    if (!(await this.questions.ask(currentUser, { tenant, id: user.id })))
      throw invalid([{ code: 'invalid-field', field: 'user', message: `user: "${user.code}" is disabled` }]);
    const target = targetOf(definition);
    const { agent } = await this.starter.open({ tenant, user, ...target }).catch((error: unknown) => {
      if (!(error instanceof RunledgerError) || isUnavailable(error)) throw error;
      throw invalid([{ code: error.code, field: target.kind, message: error.message }]);
    });
    requireFittingInput(sampleInput(definition, agent), agent);
  }

  private usersOf({ tenant }: Caller, rows: TriggerRow[]): Promise<User[]> {
    return this.questions.ask(findUsers, { tenant, ids: distinct(rows.map(({ definition }) => definition.userId)) });
  }

  private view(tenant: string, row: TriggerRow, users: User[]): Trigger {
    const { code, version, lastRun, lastFailure } = row;
    const { id: _id, ...terms } = row.definition;
    return {
      code,
      ...terms,
      user: users.find(({ id }) => id === terms.userId)?.code ?? terms.userId,
      url: terms.type === 'webhook' ? this.settings.publicUrl + hookPath(tenant, encodeURIComponent(code)) : null,
      hasSecret: row.sealed !== '',
      nextAt: row.dueAt?.toISOString() ?? null,
      lastRun,
      lastFailure,
      version,
      updatedAt: row.updatedAt.toISOString(),
    };
  }
}
