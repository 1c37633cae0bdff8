import { Module } from '@nestjs/common';
import { withHandlers } from '#platform';
import { BlueprintHandlers } from './handlers/blueprints.js';
import { CrawlEvents } from './handlers/crawls/crawl-events.js';
import { Crawler } from './handlers/crawls/crawler.js';
import { PageAlignment } from './handlers/crawls/page-alignment.js';
import { CrawlRebuild } from './handlers/crawls/rebuild.js';
import { DataSourceHandlers } from './handlers/data-sources.js';
import { DocumentWriter } from './handlers/document-writer.js';
import { DocumentHandlers } from './handlers/documents.js';
import { Embedder } from './handlers/embedder.js';
import { ImportHandlers } from './handlers/files/import.js';
import { UploadHandlers } from './handlers/files/upload.js';
import { IndexSearch } from './handlers/index-search.js';
import { RetrievalRebuild } from './handlers/rebuild.js';
import { SearchHandlers } from './handlers/search.js';
import { SiteSearch } from './handlers/site/site-search.js';
import { EmbeddingModel } from './infra/embeddings/embedding-model.js';
import { Blueprints, DataSources, Documents } from './infra/entities.js';
import { ReaderNames } from './infra/reader-names.js';
import { FileReader } from './infra/readers/file-reader.js';

@Module({
  providers: [
    ReaderNames,
    DocumentWriter,
    EmbeddingModel,
    Embedder,
    FileReader,
    CrawlEvents,
    Crawler,
    PageAlignment,
    SiteSearch,
    ...withHandlers(
      UploadHandlers,
      ImportHandlers,
      CrawlRebuild,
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
