import type { Provider } from '@nestjs/common';

export const SITE_PROVIDERS: Provider[] = [];
