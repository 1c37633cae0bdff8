import { connected, END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { simulate, Simulation } from '../../../../../test/support/simulation.js';
import { outcomeEvent } from '../effects.js';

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
