import { Module } from '@nestjs/common';
import { withHandlers } from '#platform';
import { BlueprintHandlers } from './handlers/blueprints.js';
import { CRAWL_PROVIDERS } from './handlers/crawls/providers.js';
import { DataSourceHandlers } from './handlers/data-sources.js';
import { DocumentWriter } from './handlers/document-writer.js';
import { DocumentHandlers } from './handlers/documents.js';
import { Embedder } from './handlers/embedder.js';
import { FILE_PROVIDERS } from './handlers/files/providers.js';
import { IndexSearch } from './handlers/index-search.js';
import { RetrievalRebuild } from './handlers/rebuild.js';
import { SearchHandlers } from './handlers/search.js';
import { SITE_PROVIDERS } from './handlers/site/providers.js';
import { EmbeddingModel } from './infra/embeddings/embedding-model.js';
import { Blueprints, DataSources, Documents } from './infra/entities.js';
import { ReaderNames } from './infra/reader-names.js';

@Module({
  providers: [
    ReaderNames,
    DocumentWriter,
    EmbeddingModel,
    Embedder,
    ...FILE_PROVIDERS,
    ...CRAWL_PROVIDERS,
    ...SITE_PROVIDERS,
    ...withHandlers(
      DocumentHandlers,
      DataSourceHandlers,
      BlueprintHandlers,
      SearchHandlers,
      IndexSearch,
      RetrievalRebuild,
    ),
  ],
})
export class RetrievalModule {
  static readonly entities = [Documents, DataSources, Blueprints];
}
