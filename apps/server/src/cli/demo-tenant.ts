import { readdirSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { RunningServer } from '../start-server.js';
import { ApiClient, CommandError } from './api-client.js';

const EXAMPLE = join(import.meta.dirname, '../../../../../examples/handbook');
/** Each is a folder of the example and a route, in the order in which they depend on each other. */
const KINDS = ['users', 'data-sources', 'documents', 'blueprints', 'agents', 'workflows'];
/** The example's HTTP node calls Runledger itself, at its default address. */
const ADDRESS_IN_EXAMPLE = 'http://127.0.0.1:4100';
const STATE_FILE = 'demo.json';

export interface DemoKeys {
  admin: string;
  employee: string;
  hr: string;
}

/** Keys are shown only once, so the demo keeps its own in the data folder. */
interface DemoState {
  keys: Partial<DemoKeys> & Pick<DemoKeys, 'admin'>;
  url?: string;
}

async function install(admin: ApiClient, wanted: (text: string) => boolean): Promise<void> {
  for (const kind of KINDS) {
    for (const file of readdirSync(join(EXAMPLE, kind))) {
      const text = readFileSync(join(EXAMPLE, kind, file), 'utf8');
      if (wanted(text))
        await admin.call(
          'PUT',
          `/v1/${kind}/${parse(file).name}`,
          JSON.parse(text.replaceAll(ADDRESS_IN_EXAMPLE, admin.url)),
        );
    }
  }
}

/** Sets up the demo tenant through the public API, or finds it from an earlier start. */
export async function provideDemoTenant({
  url,
  settings,
  folder,
}: RunningServer): Promise<{ keys: DemoKeys; found: boolean }> {
  if (!folder) throw new CommandError('The demo runs on the embedded database');
  const save = (state: DemoState): void => folder.write(STATE_FILE, JSON.stringify(state));
  let state = JSON.parse(folder.read(STATE_FILE) ?? 'null') as DemoState | null;
  if (!state) {
    const operator = new ApiClient(url, settings.keys.operator);
    const { adminKey } = await operator.call<{ adminKey: string }>('POST', '/v1/tenants', {
      code: 'demo',
      name: 'Demo',
    });
    save((state = { keys: { admin: adminKey } }));
  }

  const admin = new ApiClient(url, state.keys.admin);
  const found = state.url !== undefined;
  // What the user has changed since stays, but for the one workflow that must follow a new address.
  if (state.url !== url) await install(admin, (text) => !found || text.includes(ADDRESS_IN_EXAMPLE));
  const keyFor = async (user: string): Promise<string> =>
    (await admin.call<{ key: string }>('POST', `/v1/users/${user}/keys`)).key;
  const keys = {
    admin: admin.key,
    employee: state.keys.employee ?? (await keyFor('employee')),
    hr: state.keys.hr ?? (await keyFor('hr-officer')),
  };
  save({ keys, url });
  return { keys, found };
}
