import { Module } from '@nestjs/common';
import { withHandlers } from '#platform';
import { BlueprintHandlers } from './handlers/blueprints.js';
import { DataSourceHandlers } from './handlers/data-sources.js';
import { DocumentHandlers } from './handlers/documents.js';
import { RetrievalRebuild } from './handlers/rebuild.js';
import { SearchHandlers } from './handlers/search.js';
import { Blueprints, DataSources, Documents } from './infra/entities.js';
import { ReaderNames } from './infra/reader-names.js';

@Module({
  providers: [
    ReaderNames,
    ...withHandlers(DocumentHandlers, DataSourceHandlers, BlueprintHandlers, SearchHandlers, RetrievalRebuild),
  ],
})
export class RetrievalModule {
  static readonly entities = [Documents, DataSources, Blueprints];
}
