import type { Provider } from '@nestjs/common';
import { withHandlers } from '#platform';
import { CrawlEvents } from './crawl-events.js';
import { Crawler } from './crawler.js';
import { PageAlignment } from './page-alignment.js';
import { CrawlRebuild } from './rebuild.js';

export const CRAWL_PROVIDERS: Provider[] = [CrawlEvents, Crawler, PageAlignment, ...withHandlers(CrawlRebuild)];
