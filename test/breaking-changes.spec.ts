// Each case edits the first release's snapshots, as a later release might, and sees what the check says.
import { breaksBetween, readSnapshots } from '../scripts/release/breaks.js';
import { schemaBreaks } from '../scripts/release/schema-breaks.js';

const released: any = readSnapshots('test/releases/0.1.0');

/** An edit changes a JSON snapshot in place, and gives the new text of another. */
function breaksAfter(name: string, edit: (snapshot: any) => any) {
  const [before, copy] = [released[name], JSON.parse(JSON.stringify(released[name]))];
  const edited = edit(copy);
  const after = typeof before === 'string' ? edited : copy;
  expect(JSON.stringify(after) === JSON.stringify(before)).toBe(false);
  return breaksBetween({ [name]: before }, { [name]: after }).join('\n');
}

const startRun = (api) => api.paths['/v1/runs'].post;
const body = (api) => startRun(api).requestBody.content['application/json'].schema;
const filter = (api, name) => api.paths['/v1/runs'].get.parameters.find((parameter) => parameter.name === name);
const run = (api) => api.components.schemas.Run;
const inRun = (from, to) => (text) => text.replace(/^type Run \{[^]*?^\}/m, (type) => type.replace(from, to));
const inQuery = (from, to) => (text) => text.replace(/^ {2}run\([^]*?^ {2}\)/m, (field) => field.replace(from, to));

const BREAKS: Record<string, [string, (snapshot: any) => any][]> = {
  'openapi.json': [
    ['POST /v1/runs: is gone', (api) => delete api.paths['/v1/runs'].post],
    ['is no longer named startRun', (api) => (startRun(api).operationId = 'begin')],
    ['application/json.labels: is gone', (api) => delete body(api).properties.labels],
    ['application/json.agent: is now required', (api) => body(api).required.push('agent')],
    ['request.body: is now required', (api) => (startRun(api).requestBody.required = true)],
    ['wait: was number, and is integer', (api) => (body(api).properties.wait.type = 'integer')],
    ['chat: was string or null, and is string', (api) => (body(api).properties.chat.type = 'string')],
    ['wait: maximum was 300, and is 60', (api) => (body(api).properties.wait.maximum = 60)],
    ['agent: minLength was 1, and is 2', (api) => (body(api).properties.agent.minLength = 2)],
    ['agent: pattern was not set', (api) => (body(api).properties.agent.pattern = '^a')],
    ['agent: takes only ["a"]', (api) => (body(api).properties.agent.enum = ['a'])],
    ['wait: default was 0, and is 5', (api) => (body(api).properties.wait.default = 5)],
    ['input.*: was anything, and is nothing', (api) => (body(api).properties.input.additionalProperties = false)],
    ['query.status: "cancelled" is gone', (api) => filter(api, 'status').schema.enum.pop()],
    ['query.agent: is gone', (api) => (filter(api, 'agent').name = 'agentCode')],
    ['query.agent: is now required', (api) => (filter(api, 'agent').required = true)],
    ['query.label[]: was string, and is object', (api) => (filter(api, 'label').schema.items = { type: 'object' })],
    [
      'body application/xml: is gone',
      (api) => delete api.paths['/v1/workflows/{code}'].put.requestBody.content['application/xml'],
    ],
    ['POST /v1/runs reply 200: is gone', (api) => delete startRun(api).responses[200]],
    ['reply 200 application/json.origin: is gone', (api) => delete run(api).properties.origin],
    ['usage.inputTokens: is gone', (api) => delete api.components.schemas.Usage.properties.inputTokens],
    ['json.id: may be missing', (api) => run(api).required.shift()],
    ['json.id: was string, and is number', (api) => (run(api).properties.id.type = 'number')],
    ['json.id: was string, and is string or null', (api) => (run(api).properties.id.type = ['string', 'null'])],
    ['json.status: "queued" is gone', (api) => (run(api).properties.status.enum[0] = 'pending')],
  ],
  'schema.graphql': [
    ['Run.origin was removed', inRun('  origin: String\n', '')],
    ['Run.erased changed type', inRun('erased: Boolean!', 'erased: Boolean')],
    ['arg at was removed', inQuery('at: Int', 'seq: Int')],
    ['required arg why', inQuery('at: Int', 'at: Int, why: String!')],
    ['arg at has changed type', inQuery('at: Int', 'at: Int!')],
  ],
  'topics.json': [
    ['runledger.AgentDeleted.v1: is gone', (topics) => delete topics.$defs['runledger.AgentDeleted.v1']],
    ['AgentDefined.v1.title: is gone', (topics) => delete topics.$defs['runledger.AgentDefined.v1'].properties.title],
    ['message.data.hash: is gone', (topics) => delete topics.properties.data.properties.hash],
  ],
  'events.json': [
    ['run/NodeStarted: is gone', (events) => delete events['run/NodeStarted']],
    ['KeyIssued: is gone', (events) => delete events.KeyIssued],
    [
      'run/HttpResponded.data.body: is gone',
      (events) => delete events['run/HttpResponded'].properties.data.properties.body,
    ],
  ],
  'commands.json': [
    ['tenants create: is gone', (commands) => delete commands['tenants create']],
    ['runs.-l: is gone', (commands) => delete commands.runs.properties['-l']],
    ['runs.--json: was boolean, and is string', (commands) => (commands.runs.properties['--json'].type = 'string')],
    ['run.argument 2: is now required', (commands) => commands.run.required.push('argument 2')],
  ],
  'settings.json': [
    ['settings.SMTP_URL: is gone', (settings) => delete settings.properties.SMTP_URL],
    ['settings.PORT: default was 4100, and is 80', (settings) => (settings.properties.PORT.default = 80)],
    ['settings.LICENCE: is now required', (settings) => (settings.required = ['LICENCE'])],
  ],
  'migrations.json': [
    [': was edited', (migrations) => (migrations[Object.keys(migrations)[0]] = 'another digest')],
    [': is gone', (migrations) => delete migrations[Object.keys(migrations)[0]]],
  ],
  'embedded.json': [['catalog_version_no: differs', (format) => (format.catalog_version_no += 1)]],
};

const ADDITIONS: Record<string, (snapshot: any) => any> = {
  'openapi.json': (api) => {
    api.paths['/v1/new'] = api.paths['/v1/runs'];
    Object.assign(body(api).properties, { note: { type: 'string' }, agent: { type: ['string', 'null'] } });
    body(api).properties.wait.maximum = 600;
    filter(api, 'status').schema.enum.push('paused');
    run(api).properties.status.enum.push('paused');
    run(api).properties.note = { type: 'string' };
    run(api).required.push('note');
    run(api).properties.agent.type = 'string';
    run(api).properties.usage = api.components.schemas.Usage;
  },
  'schema.graphql': (text) => inQuery('at: Int', 'at: Int, why: String')(inRun('{', '{\n  note: String!')(text)),
  'topics.json': (topics) => (topics.$defs['runledger.AgentDefined.v2'] = {}),
  'events.json': (events) => (events['run/NodePaused'] = events['run/NodeStarted']),
  'commands.json': (commands) => (commands.runs.properties['--wide'] = { type: 'boolean' }),
  'settings.json': (settings) => (settings.properties.RUNLEDGER_NEW = { type: 'string' }),
  'migrations.json': (migrations) => (migrations.Later1900000000000 = 'a digest'),
  'embedded.json': (format) => (format.more = 1),
};

describe.each(Object.keys(released))('%s', (name) => {
  it.each(BREAKS[name])('breaks where it says "%s"', (said, edit) => expect(breaksAfter(name, edit)).toContain(said));
  it('takes additions', () => expect(breaksAfter(name, ADDITIONS[name])).toBe(''));
});

it('follows a schema that holds itself, and finds the member of a union that has changed', () => {
  const treeOf = (leaf: object) => ({
    $ref: '#/$defs/tree',
    $defs: {
      tree: {
        anyOf: [
          { type: 'object', properties: { kind: { const: 'leaf' }, leaf } },
          { type: 'object', properties: { kind: { const: 'twig' }, twig: { $ref: '#/$defs/tree' } } },
        ],
      },
    },
  });
  const [texts, numbers] = [treeOf({ type: 'string' }), treeOf({ type: 'number' })];
  expect(schemaBreaks(texts, texts, { sent: true, at: 'tree' })).toEqual([]);
  expect(schemaBreaks(texts, numbers, { sent: true, at: 'tree' })).toEqual(['tree.leaf: was string, and is number']);
});
