import { Module } from '@nestjs/common';
import { withHandlers } from '#platform';
import { CheckingHandlers } from './handlers/checking.js';
import { DelegateHandlers } from './handlers/delegates.js';
import { DraftHandlers } from './handlers/drafts.js';
import { PaletteHandlers } from './handlers/palette.js';
import { PublishingHandlers } from './handlers/publishing.js';
import { ReadingHandlers } from './handlers/reading.js';
import { WorkflowsRebuild } from './handlers/rebuild.js';
import { TestPlans } from './handlers/test-plans.js';
import { Drafts, Versions, Workflows } from './infra/entities.js';

@Module({
  providers: withHandlers(
    PublishingHandlers,
    DraftHandlers,
    CheckingHandlers,
    ReadingHandlers,
    DelegateHandlers,
    PaletteHandlers,
    TestPlans,
    WorkflowsRebuild,
  ),
})
export class WorkflowsModule {
  static readonly entities = [Workflows, Versions, Drafts];
}
