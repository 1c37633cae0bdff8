import { DEFAULT_DATA_DIR, readVariables } from '#platform/settings';
import { CommandError, type ApiClient } from '../api-client.js';
import { connect, type Connection } from '../program.js';

async function operatorKey(): Promise<string> {
  const variables = readVariables();
  if (variables.RUNLEDGER_OPERATOR_KEY) return variables.RUNLEDGER_OPERATOR_KEY;
  const { DataDirectory } = await import('#platform');
  const stored = DataDirectory.storedKeys(variables.RUNLEDGER_DATA_DIR ?? DEFAULT_DATA_DIR);
  const key = stored.RUNLEDGER_OPERATOR_KEY ?? variables.RUNLEDGER_KEY;
  if (!key) throw new CommandError('Give the operator key with --key or RUNLEDGER_OPERATOR_KEY');
  return key;
}

export async function asOperator(options: Connection): Promise<ApiClient> {
  return connect({ ...options, key: options.key ?? (await operatorKey()) });
}
