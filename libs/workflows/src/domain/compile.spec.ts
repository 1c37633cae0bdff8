import fc from 'fast-check';
import { LIMITS } from '#kernel';
import { connected, END, inARow, START } from '../../../../test/support/definitions.js';
import { NODE_TYPES } from '../contract/index.js';
import { compile } from './compile.js';

const codesOf = (definition) => compile(definition, undefined).errors.map((error) => error.code);

it('plans a workflow with every default filled in', () => {
  const definition = inARow({ id: 'call', type: 'agent', label: 'Ask', agent: 'other', position: { x: 1, y: 2 } });
  const starts = 'on-arrival';
  expect(compile(definition, undefined).release).toEqual({
    definition,
    roles: null,
    plan: {
      nodes: [
        { ...START, starts, settings: {} },
        { id: 'call', type: 'agent', label: 'Ask', starts, settings: { agent: 'other', timeout: 120_000 } },
        { ...END, starts, settings: {} },
      ],
      transitions: [
        { from: 'start', to: 'call', name: 'call', default: true },
        { from: 'call', to: 'end', name: 'end', default: true },
      ],
    },
  });
});

it('reports every error at once, by label and with the id', () => {
  const nodes = [
    START,
    { id: 'x', type: 'http-request', label: 'Fetch', timeout: 'soon' },
    { id: 'y', type: 'lmm' },
    7,
  ];
  const { errors, release } = compile(connected(nodes, 'start>x x>y x>z'), undefined);
  expect(release).toBeUndefined();
  expect(errors.map(({ code, node }) => [code, node])).toEqual([
    ['unknown-node-type', 'y'],
    ['invalid-node', undefined],
    ['no-end', undefined],
    ['multiple-outgoing', 'x'],
    ['unknown-target', 'x'],
    ['invalid-method', 'x'],
    ['no-url', 'x'],
    ['invalid-setting', 'x'],
  ]);
  expect(errors.at(-1)).toMatchObject({ message: expect.stringMatching(/^The Fetch node /), field: 'timeout' });
});

it('refuses a type or a kind of transition that it does not know', () => {
  expect(codesOf({ ...inARow(), transitions: [{ from: 'start', to: 'end', kind: 'skill' }] })).toEqual([
    'invalid-transition',
  ]);
  expect(codesOf(inARow({ id: 'x', type: 'constructor' }))).toEqual(['unknown-node-type']);
});

it('refuses misshapen lists and transitions', () => {
  expect(codesOf({ nodes: {}, transitions: 'none' })).toEqual(['invalid-field', 'invalid-field']);
  const transitions = [{ from: 'start', to: 'end', default: 'yes', name: 1 }, null];
  expect(codesOf({ ...inARow(), transitions })).toEqual(Array(3).fill('invalid-transition'));
});

it('drops nothing in silence', () => {
  const nodes = [{ ...START, position: [1, 2] }, END];
  const { warnings } = compile({ role: [], nodes, transitions: [{ from: 'start', to: 'end', when: 1 }] }, undefined);
  expect(warnings.map(({ field }) => field)).toEqual(['role', 'position', 'transitions[0].when']);
});

it('reads roles, which an agent overrules', () => {
  const rolesOf = (roles) => compile({ ...inARow(), roles }, undefined).release?.roles;
  expect([null, [], ['hr', 'hr']].map(rolesOf)).toEqual([null, [], ['hr']]);
  for (const roles of ['hr', ['runledger:all']]) expect(codesOf({ ...inARow(), roles })).toEqual(['invalid-field']);
  expect(compile({ ...inARow(), roles: [] }, { inputVariables: [] }).warnings).toMatchObject([
    { code: 'ignored-roles' },
  ]);
});

it('takes workflows up to the limits, and looks no further into larger ones', () => {
  const states = Array.from({ length: LIMITS.nodes - 2 }, (_, index) => ({ id: `s${index}`, type: 'state' }));
  expect(codesOf(inARow(...states))).toEqual([]);
  expect(
    codesOf({ nodes: Array(LIMITS.nodes + 1).fill(0), transitions: Array(LIMITS.transitions + 1).fill(0) }),
  ).toEqual(['too-many-nodes', 'too-many-transitions']);
});

it('bounds the number and the length of findings', () => {
  const node = { id: 'x', type: 'llm', label: 'n'.repeat(100_000), tools: Array(20_000).fill(0) };
  const { warnings } = compile(inARow(node), undefined);
  expect(warnings).toHaveLength(10_001);
  expect(warnings[0]!.message.length).toBeLessThan(2000);
  expect(warnings.at(-1)!.code).toBe('too-many-findings');
});

it('never throws, and plans only what the schemas accept', () => {
  const json = fc.jsonValue({ maxDepth: 2 });
  const value = fc.oneof(
    json,
    json.map((item) => JSON.stringify(item)),
    fc.constantFrom(true, 3, '{{a}}', [{ name: 'a' }]),
  );
  const names = Object.values(NODE_TYPES).flatMap((type) => Object.keys(type.settings.shape));
  const fields = (...keys: string[]) => fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 2 });
  const needed = { method: 'GET', url: 'https://example.com', agent: 'other', delegate: 'javaDelegate#other' };
  const nearlyValid = fc
    .tuple(fc.constantFrom(...Object.keys(NODE_TYPES)), fields(...names, 'id', 'type', 'label', 'position'))
    .map(([type, noise]) => inARow({ id: 'x', type, ...needed, ...noise }));
  const wild = fc.record({
    nodes: fc.oneof(json, fc.array(fc.oneof(json, fields('id', 'type')))),
    transitions: fc.oneof(json, fc.array(fields('from', 'to', 'name', 'default'))),
    roles: json,
  });
  const property = fc.property(fc.oneof(nearlyValid, wild, fc.dictionary(fc.string(), json)), (definition) => {
    const { errors, release } = compile(definition, { inputVariables: [] });
    expect(release === undefined).toBe(errors.length > 0);
    for (const { type, settings } of release?.plan.nodes ?? []) {
      expect(NODE_TYPES[type].settings.parse(settings)).toEqual(settings);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

it('does not cut a character in two when it shortens a name for a finding', () => {
  const { errors } = compile({ nodes: [{ id: 'n', label: `a${'😀'.repeat(1000)}`, type: 'none' }] }, undefined);
  expect(errors[0].message).toContain('😀… node');
});
