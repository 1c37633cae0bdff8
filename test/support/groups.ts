import { connected } from './definitions.js';

export const TRIGGER = { id: 'in', type: 'trigger' };
export const RESPONSE = { id: 'out', type: 'response' };

/** Like `connected`. `from+to` attaches a tool, and `from~to` a subagent. */
export function wired(nodes: any[], transitions: string): any {
  const [flow, attached] = [transitions.match(/\S+>\S+/g) ?? [], [...transitions.matchAll(/(\S+)([+~])(\S+)/g)]];
  const definition = connected(nodes, flow.join(' '));
  definition.transitions.push(
    ...attached.map(([, from, sign, to]) => ({ from, to, kind: sign === '+' ? 'tool' : 'subagent' })),
  );
  return definition;
}

/** A group whose nodes stand between `input` and `output`. */
export const group = (
  id: string,
  nodes: any[],
  transitions: string,
  edges: { input?: object; output?: object } = {},
) => ({
  id,
  type: 'ai-agent',
  workflow: wired(
    [
      { id: 'input', type: 'agent-input', params: edges.input },
      ...nodes,
      { id: 'output', type: 'agent-output', params: edges.output },
    ],
    transitions,
  ),
});

/** A deep agent that is asked the input's `request`, with these nodes attached. */
export const deepAgent = (params: object = {}, attached: any[] = [], attachments = '') =>
  wired(
    [
      TRIGGER,
      { id: 'agent', type: 'deep-agent', params: { user_prompt: '@in.request', ...params } },
      RESPONSE,
      ...attached,
    ],
    `in>agent agent>out ${attachments}`,
  );
