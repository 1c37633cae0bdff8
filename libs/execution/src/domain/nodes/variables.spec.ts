import { inARow, variables } from '../../../../../test/support/definitions.js';
import { replied, responded, simulate } from '../../../../../test/support/simulation.js';

const llm = (id: string, settings: object) => ({ id, type: 'llm', ...settings });
const sent = (userMessage: string, inputVariables: unknown, input: object) =>
  simulate(inARow(llm('ask', { userMessage, inputVariables })), input).request.messages[0].content;
const called = (url: string, input: object, more: object = {}) =>
  simulate(
    inARow({
      id: 'call',
      type: 'http-request',
      method: 'POST',
      url,
      inputVariables: variables(...Object.keys(input)),
      ...more,
    }),
    input,
  );

describe('substitution', () => {
  it('fills in a declared variable, in the prompt and in the user message', () => {
    const node = llm('ask', {
      prompt: 'Be {{tone}}.',
      userMessage: 'Translate: {{text}}',
      inputVariables: variables('tone', 'text'),
    });
    expect(simulate(inARow(node), { tone: 'brief', text: 'hello' }).request.messages).toEqual([
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Translate: hello' },
    ]);
  });

  it('is one pass over declared names', () => {
    expect(sent('{{a}} {{b}} {{c}}', variables('a', 'b'), { a: '{{b}}', b: 'X', c: 'unseen' })).toBe('{{b}} X {{c}}');
  });

  it('needs the declaration in every node that refers to the variable', () => {
    const definition = inARow(
      llm('one', { userMessage: '{{text}}', inputVariables: variables('text') }),
      llm('two', { userMessage: '{{text}}' }),
    );
    expect(simulate(definition, { text: 'x' }).answer(replied('')).request.messages[0].content).toBe('{{text}}');
  });

  it('declares nothing with a bare name, and reads JSON given as text', () => {
    expect(sent('{{tone}}', 'tone', { tone: 'warm' })).toBe('{{tone}}');
    expect(sent('{{tone}}', '[{"name":"tone"}]', { tone: '"warm"' })).toBe('"warm"');
  });

  it('takes $& and $$ as text, and a missing value as empty', () => {
    expect(sent('<{{a}}|{{b}}|{{c}}>', variables('a', 'b', 'c'), { a: '$& $$ $1', c: null })).toBe('<$& $$ $1||>');
  });

  it('finds a variable inside the braces of JSON', () => {
    expect(sent('{"n":{{n}}} {{{n}}}', variables('n'), { n: 7 })).toBe('{"n":7} {7}');
  });

  it('treats __proto__ and constructor as ordinary names', () => {
    const input = JSON.parse('{"__proto__": "p"}');
    expect(sent('{{__proto__}}/{{constructor}}/{{toString}}', variables('__proto__', 'constructor'), input)).toBe(
      'p//{{toString}}',
    );
  });

  it.each(['a"b\\c\n\t\u0000\u001f\ud800', 'long "text"\n'.repeat(20)])(
    'escapes a json variable so that the payload parses',
    (text) => {
      const run = called(
        'https://a.example',
        { text },
        { payload: '{"text":"{{text}}"}', inputVariables: [{ name: 'text', type: 'json' }] },
      );
      expect(JSON.parse(run.request.body)).toEqual({ text });
    },
  );

  it('writes a value that is not a string as JSON first', () => {
    const input = { v: { a: [1, true] } };
    expect(sent('{{v}}', variables('v'), input)).toBe('{"a":[1,true]}');
    expect(sent('{{v}}', [{ name: 'v', type: 'json' }], input)).toBe('{\\"a\\":[1,true]}');
  });

  it('fails the node before it builds text beyond the limit', () => {
    const node = llm('ask', { userMessage: '{{v}}'.repeat(1000), inputVariables: variables('v') });
    expect(simulate(inARow(node), { v: 'x'.repeat(1_000_000) }).result.error).toMatchObject({
      code: 'value-too-large',
      node: 'ask',
    });
  });
});

describe('output variables', () => {
  it('carry a result to a later node, and only the first is written', () => {
    const first = llm('one', { outputVariables: variables('a', 'b') });
    const run = simulate(
      inARow(first, llm('two', { userMessage: '{{a}}|{{b}}', inputVariables: variables('a', 'b') })),
    );
    expect(run.answer(replied('A')).request.messages[0].content).toBe('A|');
  });

  it('are the only way that data moves: a transition carries none', () => {
    const run = simulate(inARow(llm('one', {}), llm('two', { userMessage: 'next' }))).answer(replied('unnamed'));
    expect(run.request.messages).toEqual([{ role: 'user', content: 'next' }]);
    expect(run.answer(replied('also unnamed')).result).toMatchObject({
      status: 'completed',
      output: null,
      variables: {},
    });
  });

  it('store a long value once, however often it is used', () => {
    const long = 'v'.repeat(10_000);
    const uses = [1, 2, 3].map((n) =>
      llm(`use${n}`, { prompt: '{{out}}', userMessage: '{{out}}', inputVariables: variables('out') }),
    );
    const run = simulate(
      inARow(
        { id: 'get', type: 'http-request', method: 'GET', url: 'https://a.example', outputVariables: variables('out') },
        ...uses,
      ),
    );
    run.answer(responded(long)).answer(replied('')).answer(replied('')).answer(replied(''));
    expect(run.result.output).toBe(long);
    expect(JSON.stringify(run.events).split(long)).toHaveLength(2);
    expect(run.views.findLast((event) => event.type === 'ModelRequested').data.messages[1].content).toBe(long);
  });
});

describe('a URL', () => {
  it("encodes each value, and leaves the author's text alone", () => {
    expect(called('https://a.example/x%20y/{{v}}?q={{v}}&r=a/b', { v: 'a/b?c&d#e' }).request.url).toBe(
      'https://a.example/x%20y/a%2Fb%3Fc%26d%23e?q=a%2Fb%3Fc%26d%23e&r=a/b',
    );
  });

  it('takes a variable at its very start as the base address', () => {
    expect(called('{{base}}/{{base}}', { base: 'https://a.example/api' }).request.url).toBe(
      'https://a.example/api/https%3A%2F%2Fa.example%2Fapi',
    );
  });

  it.each([
    ['https://a.example/x/{{v}}/y', '..'],
    ['https://a.example/x/{{v}}', '.'],
    ['https://a.example/x/{{v}}{{v}}?q', '.'],
    ['https://a.example/x/.{{v}}/y', '.'],
    ['https://a.example/x/%2E{{v}}/y', '.'],
    ['https://a.example/x/..{{v}}/y', ''],
  ])('fails the node when %s with "%s" would make a dot segment', (url, v) => {
    expect(called(url, { v }).result.error).toMatchObject({ code: 'invalid-url', node: 'call' });
  });

  it("allows dots in the query, in a longer segment, and of the author's own", () => {
    expect(called('https://a.example/../a{{v}}?p=/{{v}}/', { v: '..' }).request.url).toBe(
      'https://a.example/../a..?p=/../',
    );
  });

  it('fails when it is relative, since no site is connected', () => {
    const run = called('{{aiHubCellLiferayDXPURL}}/o/search', { aiHubCellLiferayDXPURL: 'https://chosen.example' });
    expect(run.result.error?.message).toContain('no connected site');
  });
});
