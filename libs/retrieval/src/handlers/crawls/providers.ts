import type { Provider } from '@nestjs/common';

export const CRAWL_PROVIDERS: Provider[] = [];
