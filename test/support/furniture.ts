import { inARow } from './definitions.js';
import { eventually } from './eventually.js';
import { defineAgent, eventsOf, llmNode, runToEnd } from './runs.js';
import type { Client } from './client.js';

const HUB = '/o/ai-hub/v1.0/agent-instances';

/** Makes one of everything, each with the code `mine`. What is a user's belongs to `owner`, who has no role. */
export async function furnish(admin: Client, painterUrl: string) {
  const owner = await admin.newUser('owner');
  await admin.newUser('mine');
  const key = await admin.post('/v1/users/mine/keys');
  await admin.put('/v1/secrets/mine', { value: 'v', origin: 'https://a.example' });
  await admin.put('/v1/issuers/mine', { issuer: 'mine', jwksUrl: 'https://a.example/keys' });
  await admin.put('/v1/data-sources/mine', { title: 'Mine' });
  await admin.put('/v1/blueprints/mine', { title: 'Mine' });
  await admin.put('/v1/documents/mine', { title: 'Mine', text: 'Our own secret recipe.', readers: 'everyone' });
  await defineAgent(admin, 'mine', [llmNode({ rag: { contentRetriever: { key: 'liferay' } } })]);
  await admin.put('/v1/workflows/mine/draft', inARow());
  const run = await runToEnd(owner, 'mine', 'recipe', { labels: { claim: '1' } });
  await eventually(async () => (await admin.get('/v1/agents/mine/usage')).runs.completed === 1);
  await admin.put('/v1/model-providers/mine', { baseUrl: painterUrl });
  await defineAgent(admin, 'drawing', [llmNode({ model: 'mine/brush' })]);
  const [image] = (await runToEnd(owner, 'drawing')).images;
  await defineAgent(admin, 'asking', [
    { id: 'ask', type: 'task', assignees: { initiator: true }, actions: [{ notify: 'Hello' }] },
  ]);
  await runToEnd(owner, 'asking');
  const [task] = (await owner.get('/v1/tasks')).items;
  const { seq } = (await eventsOf(owner, run)).find(({ type }) => type === 'ModelRequested');
  const chat = await owner.post('/v1/chats', { agent: 'mine' });
  await runToEnd(owner, 'mine', 'more', { chat: chat.id });
  const instance = await owner.post(HUB, {
    agentDefinitionExternalReferenceCode: 'mine',
    context: { request: 'a' },
    asynchronous: false,
  });
  await admin.put('/v1/triggers/mine', { type: 'webhook', agent: 'mine', user: 'admin', active: false });
  await admin.put('/v1/webhooks/mine', { url: painterUrl, active: false });
  const hold = await admin.post('/v1/holds', { reason: 'Kept', label: ['held:yes'] });
  const erasure = await admin.post('/v1/erasures', { reason: 'Asked', label: ['gone:yes'] });
  await admin.post('/v1/checkpoints');
  /** By the part of a path that comes before `{id}`. */
  const ids: Record<string, string> = {
    keys: key.id,
    runs: run.id,
    'agent-instances': instance.externalReferenceCode,
    chats: chat.id,
    tasks: task.id,
    images: image.id,
    holds: hold.id,
    erasures: erasure.id,
  };
  return { owner, ids, seq };
}
