import { stringify } from 'safe-stable-stringify';
import type { JsonObject } from '#kernel';
import type { Ledger, OpenStream, Transaction } from '#platform';
import {
  WORKFLOW_STREAM,
  WorkflowDeleted,
  WorkflowDraftDiscarded,
  WorkflowDraftSaved,
  WorkflowPublished,
  type WorkflowRelease,
} from '../contract/index.js';
import { afterDeletion, afterPublishing, UNUSED, versionInForce, type Standing } from '../domain/standing.js';
import { Drafts, Versions, Workflows, type WorkflowRow } from './entities.js';

type Key = Pick<WorkflowRow, 'tenant' | 'code'>;

/** A workflow code that this transaction has locked. Each change is an event, and the rows that follow from it. */
export class OpenWorkflow {
  private constructor(
    private readonly tx: Transaction,
    private readonly stream: OpenStream,
    private readonly key: Key,
    private state: Standing,
  ) {}

  static async open(ledger: Ledger, tx: Transaction, code: string): Promise<OpenWorkflow> {
    const stream = await ledger.open(tx, WORKFLOW_STREAM + code);
    const key = { tenant: tx.tenant, code };
    return new OpenWorkflow(tx, stream, key, (await tx.table(Workflows).findOneBy(key)) ?? UNUSED);
  }

  /** The version in force. */
  get version(): number | undefined {
    return versionInForce(this.state) ?? undefined;
  }

  get draftRevision(): number | undefined {
    return this.state.draftRevision ?? undefined;
  }

  async publish({ definition, plan, roles }: WorkflowRelease, restoredFrom: number | null = null): Promise<number> {
    const { tx, key } = this;
    const version = this.state.version + 1;
    const { updatedAt } = await this.stream.append(
      WorkflowPublished,
      { code: key.code, version, definition, plan, roles, restoredFrom },
      { workflow: key.code, version },
    );
    const actor = tx.scope.actor ?? null;
    await tx.table(Versions).insert({ ...key, version, restoredFrom, actor, publishedAt: updatedAt, definition, plan });
    await this.change(afterPublishing(this.state, version, roles), updatedAt);

    // A draft that differs may be somebody's unpublished work.
    const draft = this.draftRevision === undefined ? null : await tx.table(Drafts).findOneBy(key);
    if (draft && stringify(draft.definition) === stringify(definition)) await this.discardDraft();
    return version;
  }

  /** Gives the draft's new revision. */
  async saveDraft(definition: JsonObject): Promise<number> {
    const { code } = this.key;
    const appended = await this.stream.append(WorkflowDraftSaved, { code, definition }, { workflow: code });
    const drafts = this.tx.table(Drafts);
    const before = await drafts.findOne({ select: { code: true, basedOn: true }, where: this.key });
    const basedOn = before ? before.basedOn : versionInForce(this.state);
    await drafts.upsert({ ...this.key, ...appended, basedOn, definition }, ['tenant', 'code']);
    await this.change({ draftRevision: appended.version }, appended.updatedAt);
    return appended.version;
  }

  async discardDraft(): Promise<void> {
    const { code } = this.key;
    const { updatedAt } = await this.stream.append(WorkflowDraftDiscarded, { code }, { workflow: code });
    await this.tx.table(Drafts).delete(this.key);
    await this.change({ draftRevision: null }, updatedAt);
  }

  async delete(): Promise<void> {
    const { code } = this.key;
    const { updatedAt } = await this.stream.append(WorkflowDeleted, { code }, { workflow: code });
    await this.tx.table(Versions).delete(this.key);
    await this.tx.table(Drafts).delete(this.key);
    await this.change(afterDeletion(this.state), updatedAt);
  }

  private async change(change: Partial<Standing>, updatedAt: Date): Promise<void> {
    this.state = { ...this.state, ...change };
    await this.tx.table(Workflows).upsert({ ...this.state, ...this.key, updatedAt }, ['tenant', 'code']);
  }
}
