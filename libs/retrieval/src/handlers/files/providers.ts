import type { Provider } from '@nestjs/common';
import { FileReader } from '../../infra/readers/file-reader.js';

export const FILE_PROVIDERS: Provider[] = [FileReader];
