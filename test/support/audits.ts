import { Audit } from '#proof';
import type { Admin } from './server.js';

/** What `runledger audit` does, without the second that a command takes to start. */
export function auditOf(admin: Admin, kept?: any) {
  async function* itemsOf(name: string) {
    for (let after = ''; after !== null;) {
      const page = await admin.get(`/v1/ledger/${name}?after=${encodeURIComponent(after)}`);
      yield* page.items;
      after = page.next;
    }
  }
  const source = {
    newest: async () => (await admin.get('/v1/checkpoints?limit=1')).items[0],
    checkpoint: () => admin.post('/v1/checkpoints'),
    keys: async () => (await admin.get('/v1/signing-keys')).items,
    heads: () => itemsOf('streams'),
    leaves: () => itemsOf('leaves'),
    events: () => itemsOf('events'),
  };
  return new Audit(source, admin.tenant, kept).run();
}
