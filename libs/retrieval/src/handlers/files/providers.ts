import type { Provider } from '@nestjs/common';
import { withHandlers } from '#platform';
import { FileReader } from '../../infra/readers/file-reader.js';
import { ImportHandlers } from './import.js';
import { UploadHandlers } from './upload.js';

export const FILE_PROVIDERS: Provider[] = [FileReader, ...withHandlers(UploadHandlers, ImportHandlers)];
