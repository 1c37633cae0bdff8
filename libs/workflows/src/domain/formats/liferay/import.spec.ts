import { admit } from '../../../../../../test/support/admit.js';
import {
  APPROVAL,
  exits,
  script,
  withCondition,
  withNode,
  withTask,
} from '../../../../../../test/support/liferay-files.js';
import { compile } from '../../compile.js';
import { exportAs } from '../export.js';
import { verdictOn } from '../verdict.js';

const verdict = (file: string | Buffer): any => verdictOn(Buffer.from(file));
const middle = (file: string): any => admit(file).nodes![1];
const actions = (...items: string[]) => `<actions>${items.join('')}</actions>`;
const notification = (more: string, template = 'Hello', tag = 'notification') =>
  `<${tag}><name>n</name><template>${template}</template>${more}</${tag}>`;
const timer = (more: string) =>
  `<task-timers><task-timer><name>t</name><delay><duration>1.50</duration><scale>hour</scale></delay>${more}</task-timer></task-timers>`;
const DAILY = '<recurrence><duration>1</duration><scale>day</scale></recurrence>';
const llm = (children: string) => withNode('llm', 'ask', children);

it('reads an approval', () => {
  const { definition, errors, warnings } = verdict(APPROVAL);
  expect([errors, warnings]).toEqual([[], []]);
  expect(definition).toMatchObject({
    name: 'Desk check',
    nodes: [
      { id: 'filed', type: 'start' },
      { id: 'edit', label: 'Editing', position: { x: 10.5, y: -20 }, assignees: { roles: ['Desk Editor'] } },
      {
        assignees: { initiator: true },
        actions: [
          { status: 'denied', on: 'assignment' },
          { status: 'pending', on: 'assignment' },
          { subject: 'From ${userName}', language: 'freemarker', channels: ['inbox'], on: 'assignment' },
        ],
      },
      { type: 'end', actions: [{ name: 'Release', status: 'approved', on: 'entry' }] },
    ],
  });
  expect(definition.transitions.slice(1, 3)).toEqual([
    { from: 'edit', to: 'out', name: 'accept', default: true },
    { from: 'edit', to: 'rework', name: 'return', default: false },
  ]);
});

it('reads the same from a file that was saved otherwise', () => {
  const declaring = (encoding: string) => `<?xml version="1.0" encoding="${encoding}"?>`;
  for (const file of [
    `\uFEFF${APPROVAL}`,
    `\n\n${APPROVAL}`,
    APPROVAL.replaceAll('\n', '\r\n'),
    APPROVAL.replace('false', 'FALSE').replace('onEntry', 'ONENTRY'),
    APPROVAL.replace(/<\/?[a-z-]+/g, (tag) => tag.toUpperCase()),
    APPROVAL.replace(/<(\/?)(?=[a-z])/g, '<$1w:').replace('xmlns', 'xmlns:w'),
    APPROVAL.replace(/^.*/, declaring('ISO-8859-1')).replace('é', '&#233;'),
  ])
    expect(verdict(file).definition).toEqual(admit(APPROVAL));
});

it('reads the AI nodes, and keeps the lines of a prompt', () => {
  const variables = '<input-variables>[{"name":"a"}]</input-variables><output-variables> b </output-variables>';
  const read = { inputVariables: [{ name: 'a' }], outputVariables: 'b' };
  expect(
    middle(llm(`<user-message>{{a}}</user-message><prompt>\n<![CDATA[ One\r\n\n  <two>]]>\n</prompt>${variables}`)),
  ).toEqual({
    id: 'ask',
    type: 'llm',
    prompt: 'One\n\n  <two>',
    userMessage: '{{a}}',
    ...read,
  });
  const request =
    '<http-method>PUT</http-method><url>/a?b&amp;c</url><timeout>50</timeout><request-body>\n\t<![CDATA[ x\n]]>\n</request-body>';
  expect(middle(withNode('http-request', 'call', request))).toMatchObject({
    method: 'PUT',
    url: '/a?b&c',
    timeout: 50,
    payload: ' x\n',
  });
  const code = 'agent-definition-external-reference-code';
  expect(middle(withNode('ai-hub-agent', 'sub', `<${code}>A</${code}>`))).toEqual({
    id: 'sub',
    type: 'agent',
    agent: 'A',
  });
  expect(middle(withNode('ask-a-human', 'ask', `<question>Is {{a}} right?</question>${variables}`))).toEqual({
    id: 'ask',
    type: 'task',
    assignees: { initiator: true },
    instructions: 'Is {{a}} right?',
    ...read,
  });
});

it('reads timers, recipients, and actions by priority', () => {
  const to =
    '<recipients><address>a@b.example</address><user><screen-name>bo</screen-name></user><assignees/></recipients>';
  const deeds = `${notification(to, 'Late', 'timer-notification')}<reassignments><roles><role><name>Lead</name></role></roles></reassignments>`;
  expect(middle(withTask(timer(`${DAILY}<timer-actions>${deeds}</timer-actions>`))).timers).toMatchObject([
    {
      after: '1.5 hour',
      every: '1 day',
      actions: [
        { to: { addresses: ['a@b.example'], users: ['bo'], assignees: true } },
        { reassign: { roles: ['Lead'] } },
      ],
    },
  ]);
  const status = (code: number, priority: number) =>
    `<action><status>${code}</status><priority>${priority}</priority></action>`;
  expect(middle(withTask(actions(status(4, 10), status(8, 9)))).actions).toMatchObject([
    { status: 'in-trash' },
    { status: 'denied' },
  ]);
});

it("reads a reassignment as Liferay's manual writes it", () => {
  const reassigning = (whom: string) =>
    admit(withTask(timer(`<timer-actions><reassignments>${whom}</reassignments></timer-actions>`)));
  const roles = '<roles><role><name>Lead</name></role></roles>';
  expect(reassigning(`<assignments>${roles}</assignments>`)).toEqual(reassigning(roles));
});

it("reads the JSON image as Liferay's parser does", () => {
  const element = (tag: string, rest: object) => ({ '#tag-name': tag, ...rest });
  const children = [
    element('name', { '#value': 'a &amp; b & c&#33;' }),
    element('prompt', { '#cdata-value': ['One &amp;', '     two'] }),
  ];
  const image = element('workflow-definition', { '#child-nodes': [element('llm', { '#child-nodes': children })] });
  expect(admit(image).nodes).toEqual([{ id: 'a & b & c!', type: 'llm', prompt: 'One &amp;\n\t two' }]);
});

const RUN = script('Audit.log(userId)');

it.each([
  ['errors', 'script-unsupported', withCondition('returnValue = pick()')],
  ['errors', 'script-unsupported', withCondition('')],
  ['errors', 'script-unsupported', withTask(actions(`<action><name>a</name>${RUN}</action>`))],
  ['errors', 'script-unsupported', withTask('', `<scripted-assignment>${RUN}</scripted-assignment>`)],
  [
    'errors',
    'script-unsupported',
    withTask(actions(notification(`<recipients><scripted-recipient>${RUN}</scripted-recipient></recipients>`))),
  ],
  [
    'errors',
    'script-unsupported',
    withTask(timer(`<timer-actions><timer-action>${RUN}</timer-action></timer-actions>`)),
  ],
  [
    'errors',
    'script-unsupported',
    withTask(
      timer(
        `<timer-actions><reassignments><scripted-assignment>${RUN}</scripted-assignment></reassignments></timer-actions>`,
      ),
    ),
  ],
  [
    'errors',
    'assignment-unsupported',
    withTask('', '<resource-actions><resource-action>UPDATE</resource-action></resource-actions>'),
  ],
  ['errors', 'invalid-setting', withTask(actions('<action><status>99</status></action>'))],
  ['errors', 'empty-template', withTask(actions(notification('', '')))],
  ['warnings', 'empty-script', withTask(actions(`<action>${script(' ')}</action>`))],
  ['warnings', 'liferay-id', withTask('', '<roles><role><role-id>31</role-id></role></roles>')],
  ['warnings', 'notification-type', withTask(actions(notification('<notification-type>im</notification-type>')))],
  ['warnings', 'template-variables', withTask(actions(notification('', '{{a}}')))],
  [
    'warnings',
    'ignored-element',
    withTask(actions(notification('<recipients receptionType="bcc"><user/></recipients>'))),
  ],
  ['warnings', 'ignored-element', withTask(timer(`${DAILY}<blocking>true</blocking>`))],
  ['warnings', 'ignored-element', withTask('<task-forms><task-form><name>f</name></task-form></task-forms>')],
  ['warnings', 'ignored-element', withNode('state', 'wait', '<timers><timer><name>t</name></timer></timers>')],
  ['warnings', 'ignored-element', llm('<model-name>big</model-name>')],
  ['warnings', 'invalid-position', llm('<metadata>{xy</metadata>')],
  ['warnings', 'unknown-element', llm('<mood kind="a">calm<b/></mood>')],
  ['warnings', 'unknown-element', withNode('ask-a-human', 'ask', actions(notification('')))],
  ['warnings', 'unknown-element', withTask('', '<user/><user><nickname>bo</nickname></user>')],
])('has among its %s %s, once and with the node, also after an export (%#)', (list, code, file) => {
  const { definition, errors, warnings } = verdict(file);
  const { id } = definition.nodes[1];
  expect({ errors, warnings }).toMatchObject({
    errors: [],
    warnings: [],
    [list]: [{ code, node: id, line: 3, message: expect.stringContaining(`The ${id} node`) }],
  });
  for (const format of ['liferay', 'liferay-json'] as const)
    expect(admit(exportAs(format, definition))).toEqual(definition);
});

it('warns of unknown elements outside the nodes, and refuses an unknown kind of node once', () => {
  const file = llm('')
    .replace('</transition>', '<weight>2</weight></transition>')
    .replace('<state>', '<owner>me</owner><state>');
  expect(verdict(file).warnings.map(({ message }) => message)).toEqual([
    'The workflow has the unknown element <owner>, which is ignored',
    'The ask transition has the unknown element <weight>, which is ignored',
  ]);
  expect(verdict(withNode('agent', 'new', '')).errors).toMatchObject([{ code: 'unknown-node-type', node: 'new' }]);
});

it('is mended in the file, or in a native field', () => {
  expect(verdict(withCondition(' size(x) > 1 ? "a" : "b" ', 'cel'))).toMatchObject({ errors: [], warnings: [] });
  const definition: any = admit(
    withTask(actions(`<action>${RUN}</action>`), `<scripted-assignment>${RUN}</scripted-assignment>`),
  );
  definition.nodes[1].assignees = { roles: ['hr'] };
  expect(compile(definition, undefined).errors).toMatchObject([{ code: 'script-unsupported', field: 'actions[0]' }]);
  definition.nodes[1].actions[0].status = 'draft';
  expect(compile(definition, undefined)).toMatchObject({ errors: [], warnings: [] });
  expect(exportAs('liferay', definition)).not.toContain('Audit');
});

it('gives the line of an action, also where the native list has it in another place', () => {
  const late = `\n<action>${RUN}<priority>5</priority></action>\n<action><status>0</status></action>`;
  expect(verdict(withTask(actions(late))).errors).toMatchObject([{ field: 'actions[1]', line: 4 }]);
});

it('gives the line of the setting or transition at fault', () => {
  const file = `\r\n${withNode('http-request', 'call', '\n<!-- 😀 -->\n<http-method>get</http-method>\n<url>/a</url>\n')}`;
  expect(verdict(file.replace(exits('end'), exits('gone'))).errors).toMatchObject([
    { code: 'no-incoming', line: 9 },
    { code: 'unknown-target', line: 8 },
    { code: 'invalid-method', line: 6 },
  ]);
});

it.each([
  ['not well-formed', llm('<prompt>a & b</prompt>')],
  ['no DTD', `<!DOCTYPE a [<!ENTITY e "text">]>${llm('<prompt>&e;</prompt>')}`],
  ['no DTD', `<!DOCTYPE a SYSTEM "a.dtd">${llm('')}`],
  ['nested more than 20', llm('<a>'.repeat(19) + '</a>'.repeat(19))],
  ['nested more than 20', '<a>'.repeat(150_000)],
  ['nested more than 20', `${'{"#tag-name":"a","#child-nodes":['.repeat(25)}${']}'.repeat(25)}`],
  ['more than 200000 elements', llm('<a/>'.repeat(200_000))],
  ['larger than', ' '.repeat(8 * 1024 * 1024 + 1)],
  ['not UTF-8', Buffer.from(`\uFEFF${APPROVAL}`, 'utf16le')],
  ['Shift_JIS', `<?xml version="1.0" encoding="Shift_JIS"?>${llm('')}`],
  ['ISO-8859-1', `<?xml version="1.0" encoding="ISO-8859-1"?>${llm('<prompt>é</prompt>')}`],
  ['not UTF-8', Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${llm('<prompt>é</prompt>')}`, 'latin1')],
  ['is empty', '\uFEFF\n'],
  ['Ask node has text in <llm>', llm('<labels><label>Ask</label></labels>stray')],
  ['root element is <html>', '<html/>'],
  ['ask node has <prompt> twice', llm('<prompt>a</prompt><prompt>b</prompt>')],
  ['ask node has elements in <prompt>', llm('<prompt>a <b>b</b></prompt>')],
  ['ask node has the unknown attribute "lang"', llm('<prompt lang="en"/>')],
  ['check node has the unknown element <call> in <actions>', withTask(actions('<call/>'))],
  ['start node must have true or false in <initial>', llm('').replace('true', 'yes')],
  ['must be an object with a "#tag-name"', '{"#tag-name": "workflow-definition", "#child-nodes": [7]}'],
  ['inline auth_token', llm('<tools>[{"auth_token": "hunter2"}]</tools>')],
  ['inline auth_token', llm('<auth-token>hunter2</auth-token>')],
  ['inline auth_token', llm('<parameters>{"authToken": "hunter2"}</parameters>')],
  ['inline auth_token', llm('<server auth_token="hunter2"/>')],
  ['inline auth_token', withCondition('def auth_token = "hunter2"')],
  ['not well-formed', llm('<tools>[{"auth_token": "hunter2"}]&</tools>')],
])('keeps nothing of a file, and says "%s" (%#)', (cause, file) => {
  const refusal = verdict(file);
  expect(refusal).toEqual({
    valid: false,
    errors: [expect.objectContaining({ message: expect.stringContaining(cause) })],
    warnings: [],
  });
  expect(JSON.stringify(refusal)).not.toContain('hunter2');
});

it.each([
  ['painter-2-image', 1],
  ['writer-2', 0],
])('gives a node whose model-name is %s %d image tools, and never that model', (name, tools) => {
  const { release, warnings } = compile(admit(llm(`<model-name>${name}</model-name>`)), undefined);
  expect(release!.plan.nodes[1].settings).toMatchObject({ tools: { length: tools } });
  expect(release!.plan.nodes[1].settings).not.toHaveProperty('model');
  expect(warnings.filter(({ code }) => code === 'image-model')).toHaveLength(tools);
});
