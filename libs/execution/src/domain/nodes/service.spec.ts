import fc from 'fast-check';
import { connected, END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { simulate, Simulation } from '../../../../../test/support/simulation.js';
import { outcomeEvent } from '../effects.js';
import { findDivergence } from '../replay.js';

const service = (key: string, params: object, inputVariables: object[] = variables('v')) => ({
  id: 'work',
  type: 'service',
  delegate: `javaDelegate#${key}`,
  params,
  inputVariables,
  outputVariables: variables('out'),
});
const picked = (v: unknown, params: object, declared?: object[]) =>
  simulate(inARow(service('pickJson', params, declared)), { v }).result;
const JSON_TEXT = '{"id":9007199254740993,"a":[{"b":"x\\ny"}],"c.d":{"e": [1, 2]},"__proto__":"p","n":null}';

describe('pickJson', () => {
  it.each([
    ['id', '9007199254740993'],
    ['a[0].b', 'x\ny'],
    ['$.a.0.b', 'x\ny'],
    ['["c.d"].e', '[1, 2]'],
    ['__proto__', 'p'],
    ['n', 'null'],
    ['a', '[{"b":"x\\ny"}]'],
    ['$', JSON_TEXT],
  ])('finds %s', (path, output) => {
    expect(picked(JSON_TEXT, { path }).output).toBe(output);
  });

  it('reads past a byte order mark, and ends the commit after a large input', () => {
    const pick = service('pickJson', { path: '[1]' });
    const run = new Simulation(inARow(pick, { ...pick, id: 'again' }), { v: `\ufeff["${'x'.repeat(2_000_000)}", 7]` });
    expect(run.commit([])).toBe(true);
    expect(run.path).not.toContain('again');
    expect(run.give().result.output).toBe('7');
  });

  it('reads an object, and a variable that is declared as json', () => {
    expect(picked({ a: 'b' }, { path: 'a' }, [{ name: 'v', type: 'json' }]).output).toBe('b');
  });

  it('fails by name when nothing is there, unless it has a default', () => {
    expect(picked(JSON_TEXT, { path: 'constructor' }).error?.message).toContain('"v" has nothing at constructor');
    expect(picked(JSON_TEXT, { path: 'a[3]', default: '' }).output).toBe('');
  });

  it.each(['<html>', '', '{"a":1,}', '['.repeat(100_000)])('fails the node on text that is no usable JSON', (text) => {
    expect(picked(text, { path: 'a', default: 'hidden' }).error).toMatchObject({
      code: 'delegate-failed',
      node: 'work',
    });
  });
});

describe('fillTemplate', () => {
  it('substitutes as nodes do, and returns the values unencoded', () => {
    const node = service('fillTemplate', { template: '{{v}} {{j}} {{w}}' }, [
      { name: 'v' },
      { name: 'j', type: 'json' },
    ]);
    expect(simulate(inARow(node), { v: 'a/b {{j}}', j: '"', w: 'undeclared' }).result.output).toBe(
      'a/b {{j}} \\" {{w}}',
    );
  });

  it('stops a loop that doubles a variable at the limit of a value', () => {
    const doubling = service('fillTemplate', { template: '{{out}}{{out}}' }, variables('out'));
    const run = simulate(connected([START, doubling, END], 'start>work work>work* work>end'), { out: 'x' });
    expect(run.result.error).toMatchObject({ code: 'value-too-large', node: 'work' });
  });
});

describe('composeGapSearch', () => {
  const ASSETS = "(cmsSection eq 'contents' or cmsSection eq 'files') and rootDescendantNode eq false";
  const has = (id: unknown) => `internalTaxonomyCategoryIds/any(c:c eq ${id})`;
  const node = service('composeGapSearch', {}, []);
  const composed = (gaps: unknown) => simulate(inARow(node), { gaps }).result;
  const GAP = { personaId: 1, funnelStageId: 2 };

  it('asks for both categories of any one gap, each gap once, and skips those without two positive ids', () => {
    const useless = [{ ...GAP, personaId: 0 }, { ...GAP, funnelStageId: -3 }, { ...GAP, personaId: 1.5 }, {}, null, 7];
    const { variables } = composed([GAP, ...useless, { personaId: '9007199254740993', funnelStageId: ' 04 ' }, GAP]);
    expect(variables.out).toBe(
      `${ASSETS} and ((${has(1)} and ${has(2)}) or (${has('9007199254740993')} and ${has(4)}))`,
    );
    expect(variables.gapSearchFilter).toBe(variables.out);
  });

  it.each(['\ufeffJSON\r\n', '```json\nJSON\n```\n', '```\r\nJSON\r\n```'])('reads gaps written as %j', (form) => {
    expect(composed(form.replace('JSON', JSON.stringify([GAP]))).output).toBe(composed([GAP]).output);
  });

  it.each([undefined, null, ' ', '[]', '[{"personaId": "1) or (true", "funnelStageId": 2}]'])(
    'matches nothing for %j',
    (gaps) => {
      expect(composed(gaps).output).toBe(`${ASSETS} and (${has(-1)})`);
    },
  );

  it('lets nothing but digits into the filter', () => {
    const id = fc.oneof(
      fc.nat(),
      fc.string(),
      fc.tuple(fc.nat(), fc.string()).map((parts) => parts.join('')),
    );
    const shapeOf = (gap: object) => (composed([gap]).output as string).replace(/eq \d+\)/g, 'eq N)');
    fc.assert(
      fc.property(id, id, (personaId, funnelStageId) => {
        expect([shapeOf(GAP), shapeOf({})]).toContain(shapeOf({ personaId, funnelStageId }));
      }),
      { seed: 5 },
    );
  });

  it.each([
    ['There are no gaps.', 'not valid JSON'],
    ['{"gaps": []}', 'must be a JSON array'],
    ['[{"personaId": 9007199254740993, "funnelStageId": 2}]', 'write it as a string'],
  ])('fails the node on %s', (gaps, cause) => {
    expect(composed(gaps).error).toMatchObject({ code: 'delegate-failed', message: expect.stringContaining(cause) });
  });

  it('is encoded once on its way into a URL', () => {
    const url = 'https://a.example/search?filter={{gapSearchFilter}}';
    const search = {
      id: 'search',
      type: 'http-request',
      method: 'GET',
      url,
      inputVariables: variables('gapSearchFilter'),
    };
    const { request } = simulate(inARow(node, search), { gaps: [GAP] });
    expect([...new URL(request.url).searchParams]).toEqual([['filter', composed([GAP]).output]]);
  });
});

describe('generateContent', () => {
  const brief = 'Write about our new parental leave. '.repeat(10);
  const asked = (input: object, params = {}) => simulate(inARow(service('generateContent', params, [])), input);
  const started = () => asked({ brief }).answer({ type: 'ChildStarted', facts: { child: 'c' } });
  const inputOf = (run: Simulation) => Object.fromEntries(run.request.inputs.map(({ name, text }) => [name, text]));

  it('asks for the built-in agent with its defaults, and refers to the brief', () => {
    const run = asked({ brief, other: 'x' });
    expect(run.request).toMatchObject({ agent: 'L_GENERATE_CONTENT', timeout: 120_000 });
    expect(inputOf(run)).toEqual({
      brief,
      count: '1',
      objectDefinitionName: 'CMSBasicWebContent',
      objectFields: 'title, content',
      spaceId: '',
    });
    expect(JSON.stringify(run.events.at(-1))).not.toContain(brief);
  });

  it('passes on what it is given', () => {
    const run = asked({ brief, count: 3, objectFields: [{ name: 'a' }], spaceId: 7 }, { agent: 'mine', timeout: 5 });
    expect(run.request).toMatchObject({ agent: 'mine', timeout: 5 });
    expect(inputOf(run)).toMatchObject({ count: '3', objectFields: '[{"name":"a"}]', spaceId: '7' });
  });

  it.each([
    [{}, 'brief'],
    [{ brief: ' ' }, 'brief'],
    ...[0, 51, 1.5, 'few'].map((count) => [{ brief, count }, 'count']),
  ] as [object, string][])('starts nothing on a bad input (%#)', (input, name) => {
    expect(asked(input).result.error).toMatchObject({
      code: 'delegate-failed',
      message: expect.stringContaining(`"${name}"`),
    });
  });

  it('outlives a crash, writes the answer, adds the tokens and replays', () => {
    const run = started();
    expect(run.crash()).toEqual([]);
    const { variables, usage } = run.endChild({ output: '[]' }, 'completed', 4).result;
    expect([variables, usage.inputTokens]).toEqual([{ brief, out: '[]', generatedContent: '[]', output: '[]' }, 4]);
    expect(findDivergence(run.graph, run.events)).toBeUndefined();
  });

  it('fails with its child, and cancels it at the time-out', () => {
    const failed = started().endChild({ error: { code: 'x', message: 'Broken' } }, 'failed');
    expect(failed.result.error).toMatchObject({ code: 'child-failed', message: expect.stringContaining('Broken') });
    const late = started();
    late.give(late.signals[0].input);
    expect(late.events.at(-1).type).toBe('ChildCancelRequested');
    expect(late.endChild({}, 'cancelled').result.error).toMatchObject({ code: 'timeout', node: 'work' });
  });
});

describe('a Service node', () => {
  const twoExits = connected(
    [START, service('fillTemplate', { template: '' }), END, { id: 'other', type: 'end' }],
    'start>work work>other work>end*',
  );

  function leftBy(transition: string) {
    const run = new Simulation(twoExits);
    run.commit([], 4);
    return run.give(
      outcomeEvent(run.calls[0], { type: 'DelegateReturned', facts: { transition }, data: { value: '' } }),
    );
  }

  it('takes no commit of its own, and leaves by the default', () => {
    const run = new Simulation(twoExits);
    run.commit([]);
    expect(run.result.status).toBe('completed');
    expect(run.path).toEqual(['start', 'work', 'end']);
  });

  it('leaves by the exit that its delegate names', () => {
    expect(leftBy('other').path.at(-1)).toBe('other');
    expect(leftBy('nowhere').result.error?.code).toBe('no-transition');
  });

  it.each(['nothing', 'constructor'])('fails at run time for the unknown key %s', (key) => {
    expect(simulate(inARow(service(key, {}))).result.error).toMatchObject({
      code: 'unknown-delegate',
      message: expect.stringContaining(key),
    });
  });
});
