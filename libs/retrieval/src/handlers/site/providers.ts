import type { Provider } from '@nestjs/common';
import { SiteSearch } from './site-search.js';

export const SITE_PROVIDERS: Provider[] = [SiteSearch];
