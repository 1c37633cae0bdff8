export const literal = (value: unknown) => ({ value, isExpression: false, isAttachedToInputNode: false });
export const expression = (value: unknown) => ({ ...literal(value), isExpression: true });

export const node = (id: string, type: string, params: object = {}, data: object = {}) => ({
  id,
  type,
  data: { params, ...data },
});

const HANDLES = { '>': ['outputs', 'inputs'], '~': ['agents', 'agent'], '+': ['tools', 'tool'] };

/** `from>to` is flow, `from~to` attaches a subagent, and `from+to` a tool. */
export const graph = (nodes: any[], edges: string): any => ({
  nodes,
  edges: [...edges.matchAll(/(\S+)([>~+])(\S+)/g)].map(([id, source, sign, target]) => ({
    id,
    source,
    target,
    sourceHandle: HANDLES[sign][0],
    targetHandle: HANDLES[sign][1],
  })),
});

/** The trigger `ask`, these nodes in a row, and the exit `reply`. */
export function between(nodes: any[], reply: object = {}) {
  const all = [node('ask', 'httpRequest'), ...nodes, node('reply', 'httpResponse', reply)];
  const edges = all.slice(1).map(({ id }, index) => `${all[index].id}>${id}`);
  return graph(all, edges.join(' '));
}

/** A deep agent in a group that reads the trigger by name, as an editor saves it. */
export const packagedAgent = (id: string, own: object = {}) => ({
  ...node(id, 'aiAgent', own, {
    label: 'Helper',
    handles: ['inputs', 'outputs'],
    schema: {},
    isExecuted: false,
    errors: [],
    workflow: graph(
      [
        node(
          'entry',
          'agentInput',
          {
            system_prompt: expression('{{ @ask.system_prompt }}'),
            messages: expression('{{ @ask.messages }}'),
            datasetIds: literal([]),
            streaming: literal(true),
          },
          { isInput: true },
        ),
        node('brain', 'deepAgent', {
          system_prompt: expression('{{ @entry.system_prompt }}'),
          messages: expression('{{ @entry.messages }}'),
          model: expression('{{ @entry.model }}'),
        }),
        node('exit', 'agentOutput', {
          messages: expression('{{ @brain.messages }}'),
          sources: expression('{{ @brain.sources }}'),
        }),
      ],
      'entry>brain brain>exit',
    ),
  }),
  position: { x: 250, y: 40 },
  isSelected: false,
});

/** A generic group around one node. */
export const around = (id: string, inner: any) =>
  node(
    id,
    'group',
    {},
    {
      workflow: graph([node('in', 'group_input'), inner, node('out', 'groupOutput')], `in>${inner.id} ${inner.id}>out`),
    },
  );

/** An agent whose subagent has an MCP server, with snake_case types and references that have no braces. */
export const withServer = (server: object) =>
  between(
    [
      node(
        'team-1',
        'ai_agent',
        {},
        {
          workflow: graph(
            [
              node('in-2', 'agent_input', { user_prompt: literal('') }),
              node('lead-3', 'deep_agent', {
                system_prompt: literal('lead'),
                user_prompt: { ...expression('@in-2.userPrompt'), isAttachedToInputNode: true },
                messages: expression(''),
                response_format: literal({}),
              }),
              node('out-4', 'agentOutput', { answer: expression('@lead-3') }, { isOutput: true }),
              node('aide-5', 'subagent', { system_prompt: literal('aide'), description: literal('Looks things up') }),
              node(
                'shop-6',
                'mcp_server',
                {
                  transport: literal('streamable_http'),
                  auth_token: literal(null),
                  tool_filter: literal(null),
                  ...server,
                },
                { schema: { input: { properties: { auth_token: { type: ['string', 'null'], default: null } } } } },
              ),
            ],
            'in-2>lead-3 lead-3>out-4 lead-3~aide-5 aide-5+shop-6',
          ),
        },
      ),
    ],
    { data: expression('@team-1') },
  );
