import { END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { deepAgent, group, RESPONSE, TRIGGER, wired } from '../../../../../test/support/groups.js';
import { decided, found, replied, responded, simulate } from '../../../../../test/support/simulation.js';
import { failed, outcomeEvent } from '../effects.js';
import { fold } from '../evolve.js';
import { findDivergence } from '../replay.js';
import { toolboxOf } from './toolbox.js';

const calling = (...calls: [string, unknown][]) =>
  replied(
    '',
    {
      toolCalls: calls.map(([name, given], n) => ({
        id: `c${n}`,
        name,
        arguments: typeof given === 'string' ? given : JSON.stringify(given),
      })),
    },
    1,
  );
const lookUp = (more: object = {}) => ({
  id: 'look',
  type: 'http-request',
  method: 'GET',
  url: 'https://a.example/{{shop}}/{{item}}',
  inputVariables: variables('shop', 'item'),
  ...more,
});
const helper = (id: string) => ({
  id,
  type: 'subagent',
  params: { system_prompt: `You are ${id}`, description: `Knows ${id}` },
});
const ask = (definition: any, input: object = {}, agent?: object) =>
  simulate(definition, { request: 'Hello', ...input }, agent);
const toolNames = (run) => run.request.tools?.map(({ name }) => name);
const lastTexts = (run, count = 1) => run.request.messages.slice(-count).map(({ content }) => content);
const passage = { document: 'd', version: 1, title: 'D', text: 'A fact', score: 7 };
function ended(run) {
  expect([run.result.error, findDivergence(run.graph, run.events), fold(run.events).ended]).toEqual([
    undefined,
    undefined,
    'completed',
  ]);
  expect(run.views.at(-1).data.output).toEqual(run.result.output);
  return run.result.output;
}

it('calls tools side by side with their pins, and gives each answer or failure back in order', () => {
  const run = ask(
    deepAgent(
      { system_prompt: 'Be brief' },
      [lookUp({ params: { shop: '@in.shop' }, description: 'Prices' })],
      'agent+look',
    ),
    { shop: 'ours' },
  );
  expect(run.request.tools[1]).toEqual({
    name: 'look',
    description: 'Prices',
    parameters: { type: 'object', properties: { item: { type: 'string' } }, required: ['item'] },
  });
  const long = 'b'.repeat(60);
  run.answer(
    calling(
      ['look', { item: 'a', shop: 'theirs' }],
      ['nope', {}],
      ['look', '{"item'],
      ['look', {}],
      ['look', { item: long }],
    ),
  );
  const [first, second] = run.calls;
  expect(run.calls.map(({ request }: any) => request.data.url)).toEqual([
    'https://a.example/ours/a',
    `https://a.example/ours/${long}`,
  ]);
  run.give(outcomeEvent(second, responded('9 euros')), outcomeEvent(first, failed('http-status', 'Status 500')));
  expect(run.request.messages.map(({ role, toolCallId }) => toolCallId ?? role)).toEqual([
    'system',
    'user',
    'assistant',
    'c0',
    'c1',
    'c2',
    'c3',
    'c4',
  ]);
  expect(lastTexts(run, 5)).toEqual([
    'Error: The look node failed: Status 500',
    'Error: There is no such tool. There are: write_todos, look',
    'Error: The arguments are not valid JSON',
    'Error: These arguments are missing: item',
    '9 euros',
  ]);
  const output = ended(run.answer(replied('It costs 9', {}, 2)));
  expect(output).toMatchObject({
    content: 'It costs 9',
    sources: [],
    session_id: null,
    metadata: { tool_calls_made: 2, model_calls_made: 2, total_input_tokens: 3 },
  });
  expect(Object.keys(run.result.variables)).toEqual(['request', 'shop', 'out']);

  // Its messages can be given to another.
  const next = ask(deepAgent({ messages: '@in.messages' }), { messages: output.messages });
  expect(next.request.messages.slice(1, 3)).toMatchObject([
    { role: 'assistant', toolCalls: { 4: { name: 'look' } } },
    { role: 'tool', toolCallId: 'c0' },
  ]);
  expect(lastTexts(next, 2)).toEqual(['It costs 9', 'Hello']);
});

it('gives each subagent its own context and tools, and refuses one beyond the cap of its group', () => {
  const agent = { id: 'agent', type: 'deep-agent', params: { user_prompt: '@input.request', model: 'big' } };
  const inner = group(
    'g',
    [agent, helper('a'), helper('b'), lookUp()],
    'input>agent agent>output agent~a agent~b b+look',
    { input: { maxSubAgents: 2, datasetIds: [7] } },
  );
  const run = ask(wired([TRIGGER, inner, RESPONSE], 'in>g g>out'));
  expect(toolNames(run)).toEqual(['write_todos', 'task', 'search']);
  run.answer(
    calling(...['a', 'b', 'a'].map((name): any => ['task', { subagent_type: name, description: `Do ${name}` }])),
  );
  expect(
    run.calls.map(({ request: { data } }: any) => [
      data.model,
      data.messages.map(({ content }) => content),
      data.tools.map(({ name }) => name),
    ]),
  ).toEqual([
    ['big', ['You are a', 'Do a'], ['search']],
    ['big', ['You are b', 'Do b'], ['search', 'look']],
  ]);
  run.answer(calling(['search', { query: 'facts', dataset_ids: ['other'] }])).answer(replied('B is done', {}, 1));
  expect(run.request).toMatchObject({ query: 'facts', dataSources: ['7'], library: null });
  run.answer(found(passage));
  expect(lastTexts(run)[0]).toMatch(/quoted material[^]*source="d"[^]*A fact/);
  run.answer(replied('A is done', {}, 1));
  expect(lastTexts(run, 3)).toEqual(['A is done', 'B is done', expect.stringContaining('the limit is 2')]);
  expect(ended(run.answer(replied('All done', {}, 1)))).toMatchObject({
    sources: [{ document: 'd', score: 7 }],
    metadata: { subagent_calls_made: 2, tool_calls_made: 1, model_calls_made: 5, total_output_tokens: 5 },
  });
});

it("searches the agent's data sources when it names none, and has no search without any", () => {
  expect(toolNames(ask(deepAgent({ datasetIds: [] })))).toEqual(['write_todos']);
  expect(
    ask(deepAgent(), {}, { dataSources: ['faq'] }).answer(calling(['search', { query: 'q' }])).request.dataSources,
  ).toEqual(['faq']);
});

it('keeps its plan', () => {
  const todos = [{ content: 'Look it up, at some length, so that this is no short text', status: 'pending' }];
  const run = ask(deepAgent()).answer(calling(['write_todos', { todos }], ['write_todos', { todos: ['x'] }]));
  expect(lastTexts(run, 2)).toEqual(['The plan is saved.', expect.stringContaining('"todos" must be')]);
  expect(ended(run.answer(replied('Done'))).todos).toEqual(todos);
});

it('asks for approval before a call, with its arguments, and tells the model of a refusal', () => {
  const run = ask(deepAgent({}, [lookUp({ approval: true, retry: 2 })], 'agent+look')).answer(
    calling(['look', { shop: 's', item: 'a' }], ['look', { shop: 's', item: 'b' }]),
  );
  const [, a, b] = run.state.steps.values();
  expect([run.result.status, run.calls, a.task.variables]).toEqual([
    'waiting',
    [],
    [
      ['shop', 's'],
      ['item', 'a'],
    ],
  ]);
  run.give(decided(b, 'approve', { item: 'c' }), decided(b, 'reject'), decided(a, 'approve'));
  expect([run.result.status, run.request.url]).toEqual(['running', 'https://a.example/s/a']);
  run
    .answer(failed('busy', 'Busy', true))
    .give(run.signals[0].input)
    .answer(responded('ok'));
  expect(lastTexts(run, 2)).toEqual(['ok', expect.stringContaining('u did not approve the call')]);
  ended(run.answer(replied('Done')));
});

it('offers the tools of an MCP server without their pins, and goes on without one that is down', () => {
  const server = (id: string) => ({
    id,
    type: 'mcp_server',
    params: { serverUrl: `https://${id}.example`, tool_filter: 'a.b, c', tenantId: 'ours' },
  });
  const run = ask(deepAgent({}, [server('up'), server('down')], 'agent+up agent+down'));
  expect(run.request).toEqual({ url: 'https://up.example', only: ['a.b', 'c'] });
  const parameters = { type: 'object', properties: { tenant_id: {}, q: {} }, required: ['tenant_id'] };
  run
    .answer({ type: 'McpToolsListed', data: { tools: [{ name: 'a.b', description: '', parameters }] } })
    .answer(failed('unreachable', 'No'));
  expect(run.request.tools[1]).toEqual({
    name: 'a_b',
    description: '',
    parameters: { type: 'object', properties: { q: {} }, required: [] },
  });
  run.answer(calling(['a_b', { q: 1, tenantId: 'theirs', tenant_id: 'theirs' }]));
  expect(run.request).toEqual({ url: 'https://up.example', tool: 'a.b', arguments: '{"q":1,"tenant_id":"ours"}' });
  ended(run.answer({ type: 'McpToolReturned', data: { text: 'ok' } }).answer(replied('Done')));
});

it('asks for the structure in a last call without tools, again if it does not fit, and then gives up', () => {
  const schema = { type: 'object', required: ['n'] };
  const begun = () =>
    ask(deepAgent({ response_format: { type: 'json_schema', json_schema: { schema } } })).answer(replied('Three'));
  const run = begun();
  expect([run.request.schema, run.request.tools]).toEqual([schema, undefined]);
  run.answer(replied('{}', { misfit: 'n is missing' }));
  expect(lastTexts(run)[0]).toContain('n is missing');
  expect(ended(run.answer(replied('{"n": 3}', { structured: { n: 3 } })))).toMatchObject({
    content: 'Three',
    structured_response: { n: 3 },
    messages: { length: 2 },
  });
  const hopeless = [1, 2, 3].reduce((each) => each.answer(replied('No', { misfit: 'it is not JSON' })), begun());
  expect(hopeless.result.error).toMatchObject({ code: 'invalid-structure' });
});

it('fails at its cap on turns, and for a param that is wrong, before any call', () => {
  const run = ask(deepAgent({ max_turns: 2 }))
    .answer(calling(['x', {}]))
    .answer(calling(['x', {}]));
  expect(run.result.error).toMatchObject({ code: 'turn-limit', node: 'agent' });
  expect(ask(deepAgent({ maxSubAgents: 'many' })).result.error.message).toContain(
    '"maxSubAgents" must be a whole number',
  );
  expect(ask(deepAgent({ messages: [{ role: 'user', content: 5 }] })).result.error.message).toContain('messages[0]');
});

it('shortens a conversation that outgrows the window, and keeps its task, its plan and its whole output', () => {
  const run = ask(deepAgent({ system_prompt: 'Be brief' }, [lookUp()], 'agent+look')).answer(
    calling(['write_todos', { todos: [{ content: 'Go on', status: 'pending' }] }]),
  );
  let [turns, summaries] = [0, 0];
  while (turns < 30) {
    const { messages, summarises, url } = run.request;
    if (url) run.answer(responded(`${turns++}:`.padEnd(turns === 20 ? 50_000 : 1000, 'x')));
    else if (JSON.stringify(messages).length > 12_000) run.answer(failed('model-window', 'Too long'));
    else run.answer(summarises ? replied(`Summary ${++summaries}`) : calling(['look', { shop: 's', item: 'i' }]));
  }
  const { messages, tools } = run.request;
  expect(messages.slice(0, 4)).toMatchObject([
    { content: 'Be brief' },
    { content: 'Hello' },
    { content: expect.stringMatching(/Summary \d[^]*Go on/) },
    { role: 'assistant' },
  ]);
  expect([summaries > 1, tools.length, messages.at(-1).content.slice(0, 3)]).toEqual([true, 2, '29:']);
  expect(ended(run.answer(replied('Done'))).messages).toHaveLength(64);
  expect(ask(deepAgent()).answer(failed('model-window', 'Too long')).result.error).toMatchObject({
    code: 'model-window',
  });
});

it('offers the image tool on an LLM node alone, and no tool of another code', () => {
  const tools = ['L_IMAGE_GENERATION', 'L_OTHER'].map((externalReferenceCode) => ({
    externalReferenceCode,
    type: 'tool',
  }));
  const run = simulate(inARow({ id: 'draw', type: 'llm', tools, outputVariables: variables('out') }));
  expect(toolNames(run)).toEqual(['generateImage']);
  expect(run.answer(calling(['generateImage', { description: 'A cat' }])).request).toEqual({ description: 'A cat' });
  run.answer({
    type: 'ImageGenerated',
    facts: { image: 'i', inputTokens: null, outputTokens: null },
    data: { model: 'painter' },
  });
  expect([ended(run.answer(replied('Here it is'))), run.state.images]).toMatchObject(['Here it is', [{ id: 'i' }]]);
});

it('loses a join-xor with its tools, wherever a commit ends between the cancellations', () => {
  const agent = { id: 'agent', type: 'deep-agent', params: { user_prompt: 'Hello' } };
  const nodes = [
    START,
    { id: 'f', type: 'fork' },
    agent,
    lookUp(),
    lookUp({ id: 'rival', url: 'https://a.example' }),
    { id: 'j', type: 'join-xor' },
    END,
  ];
  for (const budget of [1, 2, 3, 4]) {
    const run = simulate(wired(nodes, 'start>f f>agent f>rival agent>j rival>j j>end agent+look'));
    const [rival, ...tools] = run.answer(
      calling(['look', { shop: 's', item: 'a' }], ['look', { shop: 's', item: 'b' }]),
    ).calls;
    run.commit([outcomeEvent(rival, responded('Won'))], budget);
    run.give(...tools.map((call) => outcomeEvent(call, responded('Late'))));
    expect([run.result.status, findDivergence(run.graph, run.events)]).toEqual(['completed', undefined]);
  }
});

it("holds an empty pin on an MCP server's tool", () => {
  const params = { server_url: 'https://a.example', tool_filter: [], bcc: [] };
  const run = ask(deepAgent({}, [{ id: 'mail', type: 'mcp-server', params }], 'agent+mail'));
  const parameters = { type: 'object', properties: { to: {}, bcc: {} } };
  run.answer({ type: 'McpToolsListed', data: { tools: [{ name: 'send', description: '', parameters }] } });
  expect(run.request.tools[1].parameters.properties).toEqual({ to: {} });
  run.answer(calling(['send', { to: 'ann', bcc: ['eve'] }]));
  expect(JSON.parse(run.request.arguments)).toEqual({ to: 'ann', bcc: [] });
});

it.each(['', 'x'])('cuts no character in two when it shortens an answer that begins with "%s"', (start) => {
  const run = ask(deepAgent({}, [lookUp()], 'agent+look')).answer(calling(['look', { shop: 'a', item: 'b' }]));
  run.answer(responded(start + '😀'.repeat(2002))).answer(failed('model-window', 'Too long'));
  expect(lastTexts(run)[0]).toMatch(/^x?(😀)+… \[cut\]$/u);
});

it('fails when its model goes on making calls that are refused', () => {
  const run = ask(deepAgent());
  for (let turn = 0; turn < 3; turn++) run.answer(calling(...Array(500).fill(['nope', {}])));
  expect(run.result.error).toMatchObject({ code: 'turn-limit', message: expect.stringContaining('refused') });
});

it('keeps the toolbox of a step from turn to turn, and gives another run its own', () => {
  const boxOf = ({ graph, state }) => {
    const [step] = state.steps.values();
    return toolboxOf({ graph, state, step, node: graph.node(step.node), exits: [] });
  };
  const definition = deepAgent({}, [lookUp()], 'agent+look');
  const [run, other] = [ask(definition), ask(definition, {}, { dataSources: ['d'] })];
  for (const each of [run, other]) each.answer(calling(['nothing', {}]));
  const box = boxOf(run);
  run.answer(calling(['look', { shop: 'a', item: 'b' }])).answer(responded('1'));
  expect(boxOf(run)).toBe(box);
  expect([[...box.keys()], [...boxOf(other).keys()]]).toEqual([
    ['write_todos', 'look'],
    ['write_todos', 'search', 'look'],
  ]);
});
