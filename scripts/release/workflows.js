// The agents of the recorded tenant, by code. Each takes `request` and gives `response`.
import { SHOP } from './outside.js';

const named = (...names) => names.map((name) => ({ name }));
const reads = (input, output = 'response') => ({ inputVariables: named(input), outputVariables: named(output) });
const [START, END] = ['start', 'end'].map((id) => ({ id, type: id }));
const KINDS = { '>': undefined, '+': 'tool', '~': 'subagent' };

/** `a>b` is flow, `a+b` attaches a tool, and `a~b` a subagent. */
const wired = (nodes, transitions) => ({
  nodes,
  transitions: [...transitions.matchAll(/(\w+)([>+~])(\w+)/g)].map(([, from, sign, to]) => ({
    from,
    to,
    kind: KINDS[sign],
  })),
});

export function inARow(...between) {
  const nodes = [START, ...between, END];
  return { nodes, transitions: nodes.slice(1).map(({ id }, index) => ({ from: nodes[index].id, to: id })) };
}

export const fill = (template) => ({
  id: 'fill',
  type: 'service',
  delegate: 'javaDelegate#fillTemplate',
  params: { template },
  ...reads('request'),
});

const shop = (id, path, more) => ({
  id,
  type: 'http-request',
  method: 'GET',
  url: SHOP + path,
  timeout: 60_000,
  ...reads('request'),
  ...more,
});
const asks = { userMessage: '{{request}}', ...reads('request') };

export const WORKFLOWS = {
  echo: inARow(fill('You said: {{request}}')),
  support: wired(
    [
      START,
      { id: 'triage', type: 'ai-decision', userMessage: '{{request}}', inputVariables: named('request') },
      {
        id: 'answer',
        type: 'llm',
        prompt: 'Answer from the passages.',
        rag: { contentRetriever: { key: 'liferay', blueprintExternalReferenceCode: 'policies' } },
        ...asks,
      },
      END,
    ],
    'start>triage triage>answer triage>end answer>end',
  ),
  quote: wired(
    [
      START,
      { id: 'split', type: 'fork' },
      shop('look', '/prices/{{request}}', reads('request', 'offer')),
      { id: 'describe', type: 'agent', agent: 'echo', timeout: 60_000 },
      { id: 'join', type: 'join' },
      { id: 'check', type: 'condition', expression: 'json(offer).price < 5.0 ? "cheap" : "end"' },
      { id: 'cheap', type: 'state', actions: [{ status: 'approved' }] },
      END,
    ],
    'start>split split>look split>describe look>join describe>join join>check check>cheap check>end cheap>end',
  ),
  broken: inARow(shop('call', '/closed', { retry: { attempts: 2, delay: 1 } })),
  research: wired(
    [
      { id: 'in', type: 'trigger' },
      { id: 'lead', type: 'deep-agent', params: { user_prompt: '@in.request' } },
      { id: 'buyer', type: 'subagent', params: { description: 'Knows prices', system_prompt: 'Look it up.' } },
      shop('price', '/prices/{{item}}', reads('item')),
      { id: 'out', type: 'response', params: { response: '@lead.content' } },
    ],
    'in>lead lead>out lead~buyer buyer+price',
  ),
  // No timer: whether one is due would depend on the day of the test.
  order: inARow(
    { id: 'draft', type: 'llm', ...asks, ...reads('request', 'note') },
    {
      id: 'approve',
      type: 'task',
      assignees: { roles: ['hr'] },
      inputVariables: named('request', 'note'),
      actions: [{ on: 'assignment', notify: '{{userName}} asks for {{request}}' }],
    },
    shop('buy', '/orders/{{request}}', { credential: 'shop' }),
  ),
};
