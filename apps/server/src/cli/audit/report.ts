import { runPath, type ApiClient } from '../api-client.js';
import { save } from './save.js';

export interface ReportOptions {
  output?: string;
  json?: boolean;
}

export async function saveReport(api: ApiClient, id: string, { output, json }: ReportOptions): Promise<number> {
  await save(api.download(`${runPath(id)}/report`), output ?? `run-${encodeURIComponent(id)}.html`, json);
  return 0;
}
