import { DataDirectory, type InstallationView } from '#platform';
import { DEFAULT_DATA_DIR, readVariables } from '#platform/settings';
import { CommandError } from '../api-client.js';
import { connect, type Connection } from '../program.js';
import { print, printAside, printJson } from '../terminal.js';

function operatorKey(): string {
  const variables = readVariables();
  const key =
    variables.RUNLEDGER_OPERATOR_KEY ??
    DataDirectory.storedKeys(variables.RUNLEDGER_DATA_DIR ?? DEFAULT_DATA_DIR).RUNLEDGER_OPERATOR_KEY ??
    variables.RUNLEDGER_KEY;
  if (!key) throw new CommandError('Give the operator key with --key or RUNLEDGER_OPERATOR_KEY');
  return key;
}

export async function resume(options: Connection): Promise<number> {
  const api = connect({ ...options, key: options.key ?? operatorKey() });
  const before = await api.call<InstallationView>('GET', '/v1/installation');
  for (const warning of before.warnings) printAside(`- ${warning}`);
  const after = await api.call<InstallationView>('POST', '/v1/installation/resume', {});
  if (options.json) printJson(after);
  else print(before.paused ? 'Resumed.' : 'The installation was not paused.');
  return 0;
}
