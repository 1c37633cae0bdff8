import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { Agent } from 'undici';
import { usualApi } from '#contract/identity';
import { begins, delta, finish, streams, usage } from '../../../../../test/support/model.js';
import { answers, StandIn } from '../../../../../test/support/stand-in.js';
import { wholeRequest } from '../../domain/agents/conversation.js';
import { screened } from './key-screen.js';
import { callModel } from './model-call.js';

const KEY = 'sk-provider-secret-key';
const JSON_TYPE = { 'content-type': 'application/json' };
const THOUGHT = 'The user wants the weather, so I had better look it up.';
const CITY = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const HELLO = { messages: [{ role: 'user', content: 'Hello' }] };
const toolNamed = (name: string, parameters: object = CITY) => ({
  ...HELLO,
  tools: [{ name, description: '', parameters }],
});
const dispatcher = new Agent();
let model: StandIn;
let tenant: string;

beforeAll(async () => void (model = await StandIn.start()));
beforeEach(() => void (tenant = randomUUID()));
afterAll(() => dispatcher.destroy());

const sent = (index = -1) => JSON.parse(model.requests.at(index)!.body);
const refuses = (message: string, status = 400) => answers(JSON.stringify({ error: { message } }), status, JSON_TYPE);
const piece = (text: string) => ({ type: 'response.output_text.delta', delta: text });
const message = (text: string) => ({ type: 'message', content: [{ type: 'output_text', text }] });
const ends = (output: object[], more = {}, status = 'completed') => ({
  type: `response.${status}`,
  response: { output, ...more },
});

const APIS = {
  'chat-completions': {
    piece: (content: string) => delta({ content }),
    end: (() => finish()) as (text: string) => object,
    cut: (reason: string) => [finish(reason), usage(90, 10)],
    whole: { choices: [{ message: { content: 'Whole' }, finish_reason: 'stop' }] },
    limit: 'max_tokens',
    schemaIn: (body) => body.response_format?.json_schema.schema,
  },
  responses: {
    piece,
    end: (text: string) => ends([message(text)]),
    cut: (reason: string) => [
      ends(
        [],
        {
          incomplete_details: { reason: reason.replace('length', 'max_output_tokens') },
          usage: { input_tokens: 90, output_tokens: 10 },
        },
        'incomplete',
      ),
    ],
    whole: { status: 'completed', error: null, output: [message('Whole')] },
    limit: 'max_output_tokens',
    schemaIn: (body) => body.text?.format.schema,
  },
};

function ask(api: string, request: any = HELLO, settings = {}, grown?: (text: string) => void): Promise<any> {
  const server: any = { id: 'p', api, baseUrl: model.url, apiKey: KEY, stallMs: 30_000, dispatcher, ...settings };
  const sending = { tenant, idempotencyKey: 'k', signal: new AbortController().signal, maySend: () => true, grown };
  return callModel(server, 'm', request, sending);
}

it("speaks Responses at OpenAI's own address only", () => {
  const addresses = ['https://api.openai.com/v1', 'https://eu.api.openai.com/v1', 'https://api.openai.com.example/v1'];
  expect(addresses.map(usualApi)).toEqual(['responses', 'responses', 'chat-completions']);
});

describe.each(Object.entries(APIS))('%s', (api, wire) => {
  const says = (...pieces: string[]) => streams(...pieces.map(wire.piece), wire.end(pieces.join('')));

  it('passes on the text so far, without the key, and records missing usage as null', async () => {
    model.will(says('Key: ', KEY.slice(0, 9), `${KEY.slice(9)}!`));
    const seen = new Set();
    expect(await ask(api, HELLO, { maxTokens: 50 }, (text) => seen.add(text))).toMatchObject({
      facts: { inputTokens: null, outputTokens: null },
      data: { text: 'Key: [redacted]!' },
    });
    expect([...seen]).toEqual(['Key: ', 'Key: [redacted]!']);
    expect(sent()[wire.limit]).toBe(50);
  });

  it('takes a whole answer in place of a stream', async () => {
    model.will(answers(JSON.stringify(wire.whole), 200, JSON_TYPE));
    expect((await ask(api)).data.text).toBe('Whole');
  });

  const later = () => ({ 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() });
  it.each([
    ['an early end', streams(wire.piece('Hal')), { code: 'model-stream-cut', retryable: true }],
    ['a reply at its limit', streams(...wire.cut('length')), { code: 'model-incomplete', retryable: false }],
    ['a filtered reply', streams(...wire.cut('content_filter')), { code: 'model-incomplete', retryable: false }],
    [
      'an error event',
      streams({ type: 'error', message: 'Busy' }),
      { message: expect.stringMatching(/Busy$/), retryable: true },
    ],
    ['a failed response', streams(ends([], { error: { message: 'Busy' } }, 'failed')), { retryable: true }],
    ['a web page', answers('<html>', 200, { 'content-type': 'text/html' }), { code: 'model-malformed' }],
    ['a redirect', answers('', 307, { location: '/elsewhere' }), { code: 'model-refused', retryable: false }],
    ['a pause in seconds', answers('', 429, { 'retry-after': '2' }), { retryAfterMs: 2000 }],
    ['a pause until a date', answers('', 503, later()), { retryAfterMs: expect.any(Number) }],
    ['an empty quota', answers('{"error":{"code":"insufficient_quota"}}', 429), { retryable: false }],
    ['an echoed key', refuses(`Bad key ${KEY}`, 401), { message: expect.stringMatching(/key \[redacted]$/) }],
  ])('fails, in one request, on %s', async (_, behaviour, failure) => {
    model.will(behaviour);
    expect(await ask(api)).toMatchObject({ type: 'AttemptFailed', data: failure });
    expect(model.requests).toHaveLength(1);
  });

  it('gives up on a stall after the headers', async () => {
    model.will(begins(wire.piece('Hal')));
    expect((await ask(api, HELLO, { stallMs: 100 })).data).toMatchObject({ code: 'model-timeout', retryable: true });
  });

  it.each([
    refuses("This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."),
    streams({ type: 'error', code: 'context_length_exceeded', message: 'Your input is too large' }),
    answers('{"object":"error","message":"The prompt (length 9) is longer than the maximum model length of 8"}', 400),
    refuses('the request exceeds the available context size, try increasing it', 500),
    refuses('litellm.ContextWindowExceededError: see the cause'),
    refuses('prompt is too long: 210000 tokens > 200000 maximum'),
    answers('Request Entity Too Large', 413),
  ])('knows the refusal of too long a request (%#)', async (behaviour) => {
    model.will(behaviour);
    expect((await ask(api)).data).toMatchObject({ code: 'model-window', retryable: false });
  });

  it('keeps to a stated window', async () => {
    model.will(streams(...wire.cut('length')));
    const long = { messages: [{ role: 'user', content: 'word '.repeat(100) }] };
    const failure = { code: 'model-window', retryable: false };
    expect([(await ask(api, long, { contextWindow: 100 })).data, model.requests]).toMatchObject([failure, []]);
    expect([(await ask(api, HELLO, { contextWindow: 100 })).data, model.requests]).toMatchObject([failure, [{}]]);
  });

  it.each([
    'registry.ollama.ai/library/gemma:2b does not support tools',
    '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
    'tools param requires --jinja flag',
  ])('decides in words, but fails a step that needs its tools, after "%s"', async (words) => {
    const decision = toolNamed('completeWorkflowNode', { properties: { transitionName: { enum: ['left', 'right'] } } });
    model.will(refuses(words), says('left'), refuses(words));
    expect((await ask(api, decision)).data).toMatchObject({ retryable: true, retryAfterMs: 0 });
    expect((await ask(api, decision)).data).toMatchObject({ text: 'left', leftOut: 'tools' });
    expect([sent().tools, model.requests[1].body]).toEqual([undefined, expect.stringContaining('only: left, right')]);
    expect((await ask(api, toolNamed('search'))).data).toMatchObject({ code: 'model-no-tools', retryable: false });
  });

  it('asks for a structure without tools, and without the format once that is refused', async () => {
    const request = { ...toolNamed('search'), schema: CITY };
    model.will(
      refuses("'response_format' of type 'json_schema' is not supported"),
      says('```json\n{"city":"Rome"}\n```'),
    );
    expect((await ask(api, request)).data).toMatchObject({ retryable: true, retryAfterMs: 0 });
    expect((await ask(api, request)).data).toMatchObject({ structured: { city: 'Rome' }, leftOut: 'schema' });
    expect((await ask(api, { ...HELLO, schema: { type: 'array' } })).data.misfit).toBe('it must be array');
    expect([sent(0).tools, ...[0, 1, 2].map((n) => wire.schemaIn(sent(n)))]).toEqual([
      undefined,
      CITY,
      undefined,
      { type: 'array' },
    ]);
  });
});

/** Makes a tool call and answers it. Gives the reply as the ledger holds it. */
async function toolTurn(api: string) {
  const first: any = toolNamed('weather');
  const reply = JSON.parse(JSON.stringify((await ask(api, first)).data));
  const messages = reply.toolCalls.map(({ id }) => ({ role: 'tool', toolCallId: id, content: 'Sunny' }));
  const next = wholeRequest({ messages }, first, reply);
  await ask(api, next);
  expect(JSON.stringify(reply).split(THOUGHT)).toHaveLength(2);
  return { reply, next };
}

describe('Chat Completions alone', () => {
  const api = 'chat-completions';
  const signed = { extra_content: { google: { thought_signature: 'sig' } } };
  const call = (args: string, name = 'weather') => ({
    index: 0,
    id: 'a',
    function: { name, arguments: args },
    ...signed,
  });
  const thinks = (text: string) =>
    delta({ reasoning_content: text, channel: 'analysis', reasoning_details: [{ index: 0, type: 'text', text }] });

  it('sends back reasoning and unknown fields, stores the reasoning once, and stops if they are refused', async () => {
    model.will(
      streams(
        thinks(THOUGHT.slice(0, 9)),
        thinks(THOUGHT.slice(9)),
        delta({ tool_calls: [call('{"city":"Rome"}')] }),
        finish(),
      ),
    );
    const { next } = await toolTurn(api);
    expect(sent().messages.slice(1)).toEqual([
      {
        role: 'assistant',
        content: '',
        reasoning_content: THOUGHT,
        channel: 'analysis',
        reasoning_details: [{ index: 0, type: 'text', text: THOUGHT }],
        tool_calls: [
          { id: 'a', type: 'function', function: { name: 'weather', arguments: '{"city":"Rome"}' }, ...signed },
        ],
      },
      { role: 'tool', tool_call_id: 'a', content: 'Sunny' },
    ]);
    model.will(refuses("property 'reasoning_content' is unsupported"));
    expect([(await ask(api, next)).data.retryable, (await ask(api, next)).data.retryable]).toEqual([true, false]);
    expect(Object.keys(sent().messages[1])).toEqual(['role', 'content', 'tool_calls']);
  });

  it('records a broken call as it came, and sends back one that servers take', async () => {
    model.will(streams(delta({ reasoning: THOUGHT, tool_calls: [call('{"city', 'get weather')] }), finish()));
    expect((await toolTurn(api)).reply.toolCalls).toEqual([{ id: 'a', name: 'get weather', arguments: '{"city' }]);
    expect(sent().messages[1]).toMatchObject({
      reasoning: THOUGHT,
      tool_calls: [{ function: { name: 'get_weather', arguments: '{}' } }],
    });
  });

  it('changes to max_completion_tokens when told to, for that tenant only', async () => {
    model.will(refuses("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."));
    for (tenant of [tenant, tenant, randomUUID()]) await ask(api, HELLO, { maxTokens: 9 });
    expect([0, 1, 2].map((n) => [sent(n).max_tokens, sent(n).max_completion_tokens].join())).toEqual([
      '9,',
      ',9',
      '9,',
    ]);
  });
});

describe('Responses alone', () => {
  const reasoning = {
    type: 'reasoning',
    id: 'rs_1',
    encrypted_content: 'sealed',
    summary: [{ type: 'summary_text', text: THOUGHT }],
  };
  const call = { type: 'function_call', id: 'fc_1', call_id: 'a', name: 'weather', arguments: { city: 'Rome' } };

  it('stores nothing there, and sends the encrypted reasoning back', async () => {
    const items = [reasoning, { type: 'reasoning', id: 'rs_2', summary: [] }, call];
    model.will(streams(...items.map((item) => ({ type: 'response.output_item.done', item })), ends([])));
    await toolTurn('responses');
    expect(model.requests[0].url).toBe('/responses');
    expect(sent()).toMatchObject({
      store: false,
      include: ['reasoning.encrypted_content'],
      tools: [{ name: 'weather', strict: false }],
    });
    expect(sent().input.slice(1)).toEqual([
      reasoning,
      { type: 'function_call', call_id: 'a', name: 'weather', arguments: '{"city":"Rome"}' },
      { type: 'function_call_output', call_id: 'a', output: 'Sunny' },
    ]);
  });

  it('takes a reply that used up its limit as cut, whatever its status', async () => {
    model.will(streams(ends([message('Hal')], { usage: { output_tokens: 5 } })));
    expect((await ask('responses', HELLO, { maxTokens: 5 })).data.code).toBe('model-incomplete');
    expect((await ask('responses', HELLO, { maxTokens: 6 })).data.text).toBe('Hal');
  });

  it('sets a picture apart from the reply', async () => {
    model.will(streams(ends([{ type: 'image_generation_call', result: 'AAAA' }, message('A cat')])));
    expect(await ask('responses')).toMatchObject({ data: { text: 'A cat' }, pictures: ['data:;base64,AAAA'] });
  });

  it('stops asking a model that has no reasoning for it', async () => {
    model.will(refuses('Encrypted content is not supported with this model.'), streams(ends([call])));
    expect((await ask('responses', toolNamed('weather'))).data.retryable).toBe(true);
    expect([(await ask('responses', toolNamed('weather'))).type, sent().include]).toEqual(['ModelReplied', undefined]);
  });
});

describe('a schema', () => {
  async function judged(schema: object, content: string) {
    model.will(streams(delta({ content }), finish()));
    return (await ask('chat-completions', { ...HELLO, schema })).data;
  }

  it.each([
    [CITY, 'Here:\n```JSON\r\n{"city":"```"}\r\n```\nDone.', { structured: { city: '```' } }],
    [CITY, '{"city":1}', { misfit: '/city must be string' }],
    [CITY, 'Rome', { misfit: 'it is not JSON' }],
    [{ type: 'null' }, 'null', { structured: null }],
    [{ type: 'string', format: 'date' }, '"soon"', { misfit: expect.stringContaining('date') }],
    [{ type: 'number' }, '12345678901234567890', { misfit: expect.stringContaining('too large') }],
    [{ $async: true, type: 'string' }, '1', { misfit: 'it must be string' }],
    [{ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ const: 1 }] }, '[1]', { structured: [1] }],
    [
      { pattern: '^(a+)+$' },
      `"${'a'.repeat(60)}!"`,
      { code: 'invalid-schema', message: expect.stringContaining('too long') },
    ],
  ])('%j judges %j', async (schema, content, verdict) => {
    expect(await judged(schema, content)).toMatchObject(verdict);
  });

  it('that is invalid, or refers to an address, fails before any request', async () => {
    for (const schema of [{ type: 'text' }, { pattern: '(' }, { $ref: `${model.url}/schema.json` }])
      expect([await judged(schema, '1'), model.requests]).toMatchObject([
        { code: 'invalid-schema', retryable: false },
        [],
      ]);
  });
});

it('shows no start of the key, however the pieces fall', () => {
  const text = `a sk-${KEY} b ${KEY}.`;
  const clean = text.replaceAll(KEY, '[redacted]');
  const property = fc.property(fc.array(fc.nat(text.length)), (places) => {
    const cuts = [0, ...places.toSorted((a, b) => a - b)];
    const seen: string[] = [];
    const show = screened(KEY, (shown) => seen.push(shown));
    cuts.forEach((from, index) => show(text.slice(from, cuts[index + 1])));
    return seen.every((shown) => clean.startsWith(shown)) && seen.at(-1) === clean;
  });
  fc.assert(property, { seed: 6 });
});

it('takes no reply with more than 1,000 tool calls, in either API', async () => {
  const ids = Array.from({ length: 1001 }, (_, index) => `c${index}`);
  const call = { name: 'weather', arguments: '{}' };
  model.will(
    streams(delta({ tool_calls: ids.map((id, index) => ({ id, index, function: call })) }), finish('tool_calls')),
    streams(ends(ids.map((id) => ({ type: 'function_call', call_id: id, ...call })))),
  );
  for (const api of Object.keys(APIS))
    expect((await ask(api, toolNamed('weather'))).data.message).toBe("The model's reply has more than 1000 tool calls");
});
