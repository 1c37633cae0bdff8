import { Injectable } from '@nestjs/common';
import { isEvent, Rebuilds, type PastEvent, type Rebuild, type Transaction } from '#platform';
import {
  WORKFLOW_STREAM,
  WorkflowDeleted,
  WorkflowDraftDiscarded,
  WorkflowDraftSaved,
  WorkflowPublished,
} from '../contract/index.js';
import { afterDeletion, afterPublishing, UNUSED, versionInForce } from '../domain/standing.js';
import { Drafts, Versions, Workflows, type DraftRow, type VersionRow } from '../infra/entities.js';

/** The rows that one workflow's events leave. */
class WorkflowRows {
  private standing = UNUSED;
  /** By number: one is given twice if somebody published while the rows were missing. */
  private readonly versions = new Map<number, VersionRow>();
  private draft: DraftRow | undefined;
  private updatedAt: Date | undefined;

  constructor(private readonly key: { tenant: string; code: string }) {}

  take(event: PastEvent): void {
    const { key } = this;
    const { actor, appended } = event;
    this.updatedAt = appended.updatedAt;
    if (isEvent(event, WorkflowPublished)) {
      const { version, restoredFrom, definition, plan, roles } = event.data;
      this.versions.set(version, {
        ...key,
        version,
        restoredFrom,
        actor,
        publishedAt: appended.updatedAt,
        definition,
        plan,
      });
      this.standing = afterPublishing(this.standing, version, roles);
    }
    if (isEvent(event, WorkflowDraftSaved)) {
      const basedOn = this.draft ? this.draft.basedOn : versionInForce(this.standing);
      this.draft = { ...key, ...appended, basedOn, definition: event.data.definition };
    }
    if (isEvent(event, WorkflowDraftDiscarded)) this.draft = undefined;
    if (isEvent(event, WorkflowDeleted)) {
      this.standing = afterDeletion(this.standing);
      this.versions.clear();
      this.draft = undefined;
    }
  }

  async store(tx: Transaction): Promise<void> {
    const { key, draft, updatedAt } = this;
    await tx.table(Versions).delete(key);
    for (const version of this.versions.values()) await tx.table(Versions).insert(version);
    await (draft ? tx.table(Drafts).upsert(draft, ['tenant', 'code']) : tx.table(Drafts).delete(key));
    if (updatedAt) {
      const row = { ...key, ...this.standing, draftRevision: draft?.version ?? null, updatedAt };
      await tx.table(Workflows).upsert(row, ['tenant', 'code']);
    } else {
      await tx.query('SELECT workflows.remove_workflow($1)', [key.code]);
    }
  }
}

@Injectable()
export class WorkflowsRebuild {
  /** After the agents: a workflow whose agent is missing would be open under its own roles. */
  @Rebuilds({ readModel: 'workflows', after: ['agents'] })
  async workflows(rebuild: Rebuild): Promise<void> {
    const tables = ['workflows', 'versions', 'drafts'].map((table) => [`workflows.${table}`, 'code'] as const);
    for await (const code of rebuild.codes(WORKFLOW_STREAM, ...tables)) {
      const rows = new WorkflowRows({ tenant: rebuild.tenant, code });
      await rebuild.replay(
        WORKFLOW_STREAM + code,
        (event) => rows.take(event),
        (tx) => rows.store(tx),
      );
    }
  }
}
