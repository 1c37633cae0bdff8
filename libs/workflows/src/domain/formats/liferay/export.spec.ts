import fc from 'fast-check';
import { admit } from '../../../../../../test/support/admit.js';
import { connected, END, inARow, START, variables } from '../../../../../../test/support/definitions.js';
import { APPROVAL } from '../../../../../../test/support/liferay-files.js';
import { CONTENT_STATUSES } from '../../../contract/index.js';
import { compile } from '../../compile.js';
import { exportAs } from '../export.js';
import { readXml } from './xml.js';

const xmlOf = (definition) => exportAs('liferay', definition) as string;
const tagsIn = (element) => element.children.map(({ tag }) => tag).join(' ');
const task = (more: object) => ({ type: 'task', assignees: { roles: ['hr'] }, ...more });

function refusalsOf(definition) {
  try {
    return xmlOf(definition);
  } catch (error: any) {
    return error.findings;
  }
}

it("writes children in the schema's order, and always says which is the default", () => {
  const drawn = { label: 'L', position: { x: 1, y: 2 } };
  const wired = { ...drawn, outputVariables: variables('b'), inputVariables: variables('a') };
  const xml = xmlOf(
    inARow(
      { id: 'a', type: 'llm', rag: { contentRetriever: { key: 'liferay' } }, tools: [], ...wired },
      { id: 'b', type: 'http-request', url: '/', timeout: 5, payload: 'p', method: 'GET', ...wired },
      { id: 'c', type: 'service', delegate: 'javaDelegate#x', ...wired },
      { id: 'd', ...task({ timers: [{ after: 90_000 }], actions: [{ status: 'draft' }], ...drawn }) },
    ),
  );
  expect(readXml(xml).children!.map(tagsIn)).toEqual([
    'name initial transitions',
    'name metadata labels input-variables output-variables prompt rag tools transitions user-message',
    'name metadata labels http-method input-variables output-variables request-body timeout transitions url',
    'name metadata input-variables java-delegate labels output-variables transitions',
    'name metadata actions assignments labels task-timers transitions',
    'name metadata',
  ]);
  expect(xml.match(/<default>true/g)).toHaveLength(5);
});

it('lets an edit win, and keeps what it does not touch', () => {
  const definition: any = admit(APPROVAL);
  Object.assign(definition.nodes[1], { label: 'Reading', position: { x: 3, y: 4 } });
  definition.nodes[1].assignees.roles.push('Chief');
  definition.nodes[3].actions.push({ status: 'expired' });
  const xml = xmlOf(definition).replace(/\s*\n\s*/g, '');
  for (const text of [
    '<version>3</version>',
    '<description>The desk reads it</description>',
    '{"transitions":{"return":{"bendpoints":[[1,2]]}},"xy":[3,4]}',
    '<label language-id="fr_FR">Révision</label><label language-id="en_US">Reading</label>',
    '<role-type>site</role-type><name>Desk Editor</name></role><role><role-type>regular</role-type><name>Chief</name>',
  ])
    expect(xml).toContain(text);
  expect(admit(xml).nodes![3].actions).toMatchObject([{ status: 'approved' }, { status: 'expired' }]);
  expect(xmlOf(admit(APPROVAL))).toContain('<priority>2</priority>');
});

it.each([
  ['CEL', { type: 'condition', expression: 'a > 1 ? "x" : "y"' }],
  ['"model"', { type: 'llm', model: 'small' }],
  ['U+0000', { type: 'llm', prompt: 'a\0' }],
  ['U+D800', { type: 'llm', prompt: '\ud800' }],
  ['"credential"', { type: 'http-request', credential: 'key' }],
  ['"retry"', { type: 'http-request', retry: true }],
  ['"params"', { type: 'service', params: { path: 'a' } }],
  ['"deep-agent"', { type: 'deep-agent' }],
  ['"instructions"', task({ instructions: 'Look' })],
  ['"inputVariables"', task({ inputVariables: [] })],
  ['"excludeInitiator"', task({ assignees: { roles: ['hr'], excludeInitiator: true } })],
  ['both roles and users', task({ assignees: { roles: ['hr'], initiator: true } })],
  ['for nobody', task({ actions: [{ notify: 'Hi', to: {} }] })],
  ['FreeMarker', task({ actions: [{ notify: '{{first name}}' }] })],
  ['"liferay"', task({ liferay: [{ tag: 'a><b' }] })],
])('refuses %s, naming the node', (what, node) => {
  expect(refusalsOf(inARow({ id: 'x', label: 'Middle', ...node }))).toEqual([
    { code: 'export-unsupported', node: 'x', message: expect.stringMatching(/^The Middle node/) },
  ]);
  expect(refusalsOf(inARow({ id: 'x', ...node }))[0].message).toContain(what);
});

it('refuses what would be lost outside the nodes', () => {
  expect(refusalsOf({ ...connected([START, END], 'start>end gone>end'), roles: [] })).toMatchObject([
    { message: expect.stringContaining('starts at no node') },
    { message: expect.stringContaining('"roles"') },
  ]);
});

const pieces = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
const AWKWARD = ['a', 'é', '😀', '&', '&amp;', '<b>', ']]>', '<![CDATA[', '"', "'", '\\', ' '];
const anyText = pieces(...AWKWARD, '\n', '\r', '\r\n', '\t', '    ', '$');
const text = anyText.map((each) => each.trim());
const name = pieces(...AWKWARD, '$').map((each) => `n${each}`.trim());
const some = (item: fc.Arbitrary<unknown>) => fc.array(item, { minLength: 1, maxLength: 3 });
const record = (required: object, optional: object = {}): fc.Arbitrary<any> =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) as never[], noNullPrototype: true });
const one = fc.constantFrom;

const people = fc.oneof(
  record({ roles: some(name) }),
  record({ initiator: one(true) }),
  record({ users: some(fc.oneof(name, one('a@b.example'))) }, { initiator: fc.boolean() }),
);
const deed = (more: object) =>
  fc.oneof(
    record({ status: one(...CONTENT_STATUSES) }, { name, description: text, ...more }),
    record(
      {
        notify: fc.oneof(
          text.map((each) => `Hi${each}`),
          one('Hi {{userName}}.', 'Hi ${userName}.'),
        ),
      },
      {
        name,
        subject: name,
        language: one('text', 'freemarker', 'velocity'),
        to: people,
        channels: one(['email'], ['email', 'inbox']),
        ...more,
      },
    ),
  );
const duration = fc.oneof(fc.integer({ min: 1000, max: 1e9 }), one('2 days', '1.5 hours', '90s', '1 month', '3 min'));
const actions = some(deed({ on: one('entry', 'exit') }));
const timers = some(
  record(
    { after: duration },
    { name, every: duration, actions: some(fc.oneof(deed({}), record({ reassign: people }))) },
  ),
);
const wired = {
  inputVariables: some(record({ name }, { type: one('json') })),
  outputVariables: one('[{"name": "out"}]'),
};
const timeout = fc.integer({ min: 1, max: 99_999 });
const node = fc.oneof(
  record({ type: one('state', 'fork') }, { actions }),
  record({ type: one('condition'), expression: name.map((each) => JSON.stringify(each)) }, { actions }),
  record({ type: one('task'), assignees: people }, { actions, timers }),
  record({ type: one('task'), assignees: one({ initiator: true }), instructions: text }, wired),
  record(
    { type: one('llm', 'ai-decision') },
    { prompt: text, userMessage: text, rag: one({ contentRetriever: { key: 'liferay' } }), ...wired },
  ),
  record(
    { type: one('http-request'), method: one('POST'), url: name.map((each) => `/${each}`) },
    { payload: anyText, timeout, ...wired },
  ),
  record({ type: one('service'), delegate: one('javaDelegate#other') }, wired),
  record({ type: one('agent'), agent: name }, { timeout }),
);
const coordinate = fc.integer().map((n) => n / 7);
const drawn = record({ id: name }, { label: name, position: record({ x: coordinate, y: coordinate }) });

const workflow = fc.array(fc.tuple(node, drawn, record({ name }, { label: name })), { maxLength: 4 }).map((steps) => {
  const row = steps.flatMap(([settings, { id, ...drawing }, exit], n) => [
    { ...settings, ...drawing, id: `${n}${id}`, exit },
    ...(settings.type === 'fork' ? [{ id: `join${n}`, type: n % 2 ? 'join' : 'join-xor' }] : []),
  ]);
  const nodes = [START, ...row, END];
  const transitions = nodes.slice(0, -1).flatMap(({ id: from, type, exit }: any, n) => {
    const to = nodes[n + 1].id;
    const branches = ['fork', 'condition', 'ai-decision', 'task'].includes(type);
    return [{ from, to, ...exit }, ...(branches ? [{ from, to, name: 'else', default: true }] : [])];
  });
  return { nodes: nodes.map(({ exit, ...rest }: any) => rest), transitions };
});

it('gives the same plan after an export, and the same definition after each further one', () => {
  let exported = 0;
  const property = fc.property(workflow, (native) => {
    const { release, errors } = compile(native, undefined);
    expect(errors).toEqual([]);
    const xml = refusalsOf(native);
    if (typeof xml !== 'string') return expect(xml[0].message).toContain('write it in FreeMarker');
    exported++;
    const imported: any = admit(xml);
    expect(compile(imported, undefined).release?.plan).toEqual(release!.plan);
    expect(imported.nodes.map(({ position }) => position)).toEqual(native.nodes.map(({ position }) => position));
    for (const file of [xmlOf(imported), JSON.stringify(exportAs('liferay-json', imported), null, 1)])
      expect(admit(`\uFEFF${file.replaceAll('\n', '\r\n')}`)).toEqual(imported);
  });
  fc.assert(property, { seed: 74, numRuns: 300 });
  expect(exported).toBeGreaterThan(270);
});
