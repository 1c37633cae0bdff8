import type { Client } from './client.js';
import { inARow, variables } from './definitions.js';

/** Defines an agent that takes `request` and gives `response`, with these nodes in a row. */
export async function defineAgent(admin: Client, code: string, nodes: object[], agent: object = {}) {
  await admin.put(`/v1/agents/${code}`, {
    title: code,
    inputVariables: ['request'],
    outputVariable: 'response',
    ...agent,
  });
  return admin.put(`/v1/workflows/${code}`, inARow(...nodes));
}

/** The agents or workflows of a page that are not built in. */
export const ownOf = (page) => page.items.filter((item) => !item.builtIn);

const wired = { inputVariables: variables('request'), outputVariables: variables('response') };
export const llmNode = (settings: object = {}) => ({
  id: 'ask',
  type: 'llm',
  userMessage: '{{request}}',
  ...wired,
  ...settings,
});
export const httpNode = (url: string, settings: object = {}) => ({
  id: 'call',
  type: 'http-request',
  method: 'GET',
  url,
  timeout: 100_000,
  ...wired,
  ...settings,
});
export const templateNode = (template: string) => ({
  id: 'fill',
  type: 'service',
  delegate: 'javaDelegate#fillTemplate',
  params: { template },
  ...wired,
});

export const startRun = (user: Client, agent: string, request: unknown = 'hello', more: object = {}) =>
  user.post('/v1/runs', { agent, input: { request }, ...more });
export const runToEnd = (user: Client, agent: string, request?: unknown, more: object = {}) =>
  startRun(user, agent, request, { wait: 100, ...more });
export const endOf = (user: Client, run: { id: string }) => user.get(`/v1/runs/${run.id}?wait=100`);
export const eventsOf = async (user: Client, run: { id: string }): Promise<any[]> =>
  (await user.get(`/v1/runs/${run.id}/events`)).items;
export const typesOf = async (user: Client, run: { id: string }, node?: string) =>
  (await eventsOf(user, run)).filter((event) => node === undefined || event.node === node).map((event) => event.type);
export const replayOf = (user: Client, run: { id: string }) => user.post(`/v1/runs/${run.id}/replay`);

/** Opens a run's event stream. `frames` grows as they come. */
export async function followRun(user: Client, run: { id: string }, headers: Record<string, string> = {}) {
  const response = await fetch(`${user.server.url}/v1/runs/${run.id}/events`, {
    headers: { authorization: `Bearer ${user.key}`, accept: 'text/event-stream', ...headers },
  });
  const frames: { id: string; event: string; data: any }[] = [];
  const ended = (async () => {
    let rest = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      const blocks = (rest + text).split('\n\n');
      rest = blocks.pop()!;
      for (const [, id, event, data] of blocks.flatMap((block) => [
        ...block.matchAll(/^id: (.*)\nevent: (.*)\ndata: ([^\n]*)$/g),
      ])) {
        frames.push({ id, event, data: JSON.parse(data) });
      }
    }
  })();
  return { response, frames, ended };
}
