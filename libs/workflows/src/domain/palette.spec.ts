import { NODE_TYPES } from '../contract/index.js';
import { Findings } from './findings.js';
import { checkParams } from './groups/param-rules.js';
import { hubOnlyNodes, palette } from './palette.js';

const settingsOf = (type: string): any => palette(false).find((each) => each.type === type)!.settings;

it('describes every setting of every type, so that a form can be drawn', () => {
  for (const [type, { settings }] of Object.entries(NODE_TYPES)) {
    const { properties } = settingsOf(type);
    expect(Object.keys(properties)).toEqual(Object.keys(settings.shape));
    const vague = Object.keys(properties).filter(
      (name) => !['type', 'anyOf', '$ref'].some((key) => key in properties[name]),
    );
    expect([type, vague]).toEqual([type, []]);
  }
});

it('gives actions and timers as they are written, and asks only for what has no default', () => {
  const { properties, required = [] } = settingsOf('task');
  expect(properties.timers.items).toMatchObject({ required: ['after'] });
  expect(properties.actions.items.properties.notify.type).toBe('string');
  expect([required, settingsOf('agent').required]).toEqual([[], ['agent']]);
});

it("finds the hub's types however they are spelt", () => {
  const nodes = ['aiDecision', 'http_request', 'ai-agent', 'joinXor'].map((type) => ({ id: type, type }));
  expect(hubOnlyNodes({ nodes }, 'hub').map(({ node }) => node)).toEqual(['aiDecision', 'http_request', 'ai-agent']);
});

it.each(['deep-agent', 'subagent', 'search', 'tool'] as const)('offers only params that a %s node reads', (type) => {
  const names = Object.keys(settingsOf(type).properties.params.properties);
  const findings = new Findings();
  const params = names.map((name): any => [name, { is: 'write_todos' }]);
  checkParams(type, params, true, findings.about({ id: 'node' }));
  expect(names).not.toEqual([]);
  expect([findings.errors, findings.warnings]).toEqual([[], []]);
});
