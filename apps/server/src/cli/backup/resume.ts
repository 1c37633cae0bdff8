import type { InstallationView } from '#platform';
import { asOperator } from '../hosting/operator.js';
import type { Connection } from '../program.js';
import { printAside, show } from '../terminal.js';

export async function resume(options: Connection): Promise<number> {
  const api = await asOperator(options);
  const before = await api.call<InstallationView>('GET', '/v1/installation');
  for (const warning of before.warnings) printAside(`- ${warning}`);
  const after = await api.call<InstallationView>('POST', '/v1/installation/resume', {});
  show(options, after, before.paused ? 'Resumed.' : 'The installation was not paused.');
  return 0;
}
