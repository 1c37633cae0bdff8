import type { Provider } from '@nestjs/common';

export const FILE_PROVIDERS: Provider[] = [];
