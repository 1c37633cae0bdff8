import { inARow, variables } from '../../../../../test/support/definitions.js';
import { compile } from '../compile.js';

function check(node: object) {
  const { errors, warnings, release } = compile(inARow({ id: 'x', ...node }), undefined);
  const codes = (findings) => findings.map((finding) => finding.code);
  const settings: any = release?.plan.nodes[1]!.settings;
  return { errors: codes(errors), warnings: codes(warnings), messages: errors.map((e) => e.message), settings };
}
const llm = (fields: object) => check({ type: 'llm', ...fields });
const http = (fields: object) => check({ type: 'http-request', method: 'GET', url: 'https://example.com', ...fields });
const service = (fields: object) => check({ type: 'service', inputVariables: variables('a'), ...fields });
const CLEAN = { errors: [], warnings: [] };

describe('an LLM node', () => {
  it.each([undefined, null, '', ' \n'])('takes %j as none', (blank) => {
    const fields = ['inputVariables', 'outputVariables', 'rag', 'tools', 'model'];
    const result = llm(Object.fromEntries(fields.map((field) => [field, blank])));
    expect(result).toMatchObject(CLEAN);
    expect(result.settings).toEqual({
      prompt: '',
      userMessage: '',
      inputVariables: [],
      outputVariables: [],
      tools: [],
    });
  });

  it('keeps its texts as they were written', () => {
    const texts = { prompt: ' a\n\u0000\ud800 ', userMessage: ' ' };
    expect(llm(texts).settings).toMatchObject(texts);
  });

  it('takes JSON as text', () => {
    const fields = { inputVariables: variables('a'), rag: { contentRetriever: { key: 'liferay' } }, tools: [] };
    const asText = Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)]));
    expect(llm(asText)).toMatchObject({ ...CLEAN, settings: fields });
  });

  it.each([[[{ externalReferenceCode: 'OTHER', type: 'tool' }]], [[7]], ['[{']])(
    'ignores the tools %j with a warning',
    (tools) => {
      expect(llm({ tools })).toMatchObject({ errors: [], warnings: ['ignored-tool'], settings: { tools: [] } });
    },
  );

  it('warns of fields that it does not know', () => {
    const { warnings } = llm({ promt: 'a', constructor: 1, actions: [{}], position: { x: -1.5, y: 2 } });
    expect(warnings).toEqual(['unknown-field', 'unknown-field', 'unknown-field']);
  });
});

describe('a variables field', () => {
  it('gives a variable the type string unless it says json', () => {
    const inputVariables = [{ name: 'a' }, { name: 'b', type: 'json' }, { name: '__proto__', type: '' }];
    expect(llm({ inputVariables }).settings.inputVariables.map(({ type }) => type)).toEqual([
      'string',
      'json',
      'string',
    ]);
  });

  it.each(['tone', '["tone"]', '{"name":"tone"}', '[{"name":"tone","type":"number"}]', '[{"name":"tone"},{}]'])(
    'declares nothing when it is %s',
    (inputVariables) => {
      expect(llm({ inputVariables, userMessage: '{{tone}}' })).toMatchObject({
        warnings: ['unparsed-variables', 'undeclared-variable'],
        settings: { inputVariables: [] },
      });
    },
  );

  it('warns of a misspelt field and of a repeated name', () => {
    expect(
      llm({
        inputVariables: [
          { name: 'a', typ: 'json' },
          { name: 'a', type: 'json' },
        ],
      }),
    ).toMatchObject({
      warnings: ['unknown-field', 'duplicate-variable'],
      settings: { inputVariables: variables('a') },
    });
  });

  it('is limited in length', () => {
    expect(llm({ inputVariables: new Array(201).fill({ name: 'a' }) }).errors).toEqual(['too-many-variables']);
  });
});

describe('rag', () => {
  const retriever = (fields: object) => ({ contentRetriever: { key: 'liferay', ...fields } });

  it('may name a blueprint, and a blank one is none', () => {
    const named = retriever({ blueprintExternalReferenceCode: 'HANDBOOK' });
    expect(llm({ rag: named }).settings.rag).toEqual(named);
    expect(llm({ rag: retriever({ blueprintExternalReferenceCode: ' ' }) }).settings.rag).toEqual(retriever({}));
  });

  it.each([{}, '{}', 'null'])('is none when it is %j', (rag) => {
    expect(llm({ rag })).toMatchObject(CLEAN);
    expect(llm({ rag }).settings).not.toHaveProperty('rag');
  });

  it.each([
    ['{"contentRetriever":'],
    ['liferay'],
    [[]],
    [{ key: 'liferay' }],
    [{ contentRetriever: 'liferay' }],
    [{ contentRetriever: { blueprintExternalReferenceCode: 'HANDBOOK' } }],
    [retriever({ blueprint: 'HANDBOOK' })],
    [retriever({ blueprintExternalReferenceCode: 7 })],
    [{ ...retriever({}), blueprintExternalReferenceCode: 'HANDBOOK' }],
  ])('is refused when it is %j', (rag) => {
    expect(llm({ rag }).errors).toEqual(['invalid-rag']);
  });

  it('searches nothing under an unknown key', () => {
    const result = llm({ rag: retriever({ key: 'other' }) });
    expect(result.warnings).toEqual(['unknown-retriever']);
    expect(result.settings).not.toHaveProperty('rag');
  });
});

describe('an HTTP Request node', () => {
  it.each(['DELETE', 'GET', 'PATCH', 'POST', 'PUT'])('takes %s', (method) => {
    expect(http({ method })).toMatchObject({ ...CLEAN, settings: { method } });
  });

  it.each([undefined, '', 'get', 'HEAD'])('refuses the method %j', (method) => {
    expect(http({ method }).messages).toEqual(['The x node must have a valid HTTP method']);
  });

  it.each([undefined, null, ' '])('refuses the URL %j', (url) => {
    expect(http({ url }).messages).toEqual(['The x node must have a URL']);
  });

  it.each(['{{a}}/x', 'HTTP://example.com/@me?b=c@d', 'https://api.{{a}}:{{a}}/{{a}}', ' https://example.com\n'])(
    'takes the URL %j',
    (url) => {
      expect(http({ url, inputVariables: variables('a') })).toMatchObject({ ...CLEAN, settings: { url: url.trim() } });
    },
  );

  it.each(['example.com/a', 'ftp://example.com', 'https://', 'https://exa mple.com'])('refuses the URL %j', (url) => {
    expect(http({ url }).messages).toEqual([`The x node has an invalid URL: ${url}`]);
  });

  it.each(['https://ann:hunter2@example.com', '//ann:hunter2@example.com', '{{a}}://ann:hunter2@example.com'])(
    'refuses %s without quoting it',
    (url) => {
      expect(http({ url }).errors).toEqual(['credentials-in-url']);
      expect(http({ url }).messages.join()).not.toContain('hunter2');
    },
  );

  it('warns of a relative URL', () => {
    expect(http({ url: '/o/api' })).toMatchObject({ errors: [], warnings: ['relative-url'] });
  });

  it.each([
    [undefined, 10_000],
    ['', 10_000],
    [null, 10_000],
    [' 5000', 5000],
    [250, 250],
  ])('reads the timeout %j as %d', (timeout, ms) => {
    expect(http({ timeout }).settings.timeout).toBe(ms);
  });

  it.each([0, -1, 1.5, '5s', '5,000', true, 1e12])('refuses the timeout %j', (timeout) => {
    expect(http({ timeout }).messages).toEqual([expect.stringContaining('has an invalid "timeout"')]);
  });

  it.each([
    [undefined, undefined],
    [false, undefined],
    [0, undefined],
    [true, { attempts: 3, delay: 500 }],
    [5, { attempts: 5, delay: 500 }],
    ['2', { attempts: 2, delay: 500 }],
    [{ delay: 0 }, { attempts: 3, delay: 0 }],
    [
      { attempts: '2', delay: '' },
      { attempts: 2, delay: 500 },
    ],
  ])('reads the retry %j as %j', (retry, expected) => {
    expect(http({ retry }).settings.retry).toEqual(expected);
  });

  it.each([11, -1, 'often', { attempt: 2 }])('refuses the retry %j', (retry) => {
    expect(http({ retry }).errors).toEqual(['invalid-setting']);
  });

  it('takes an empty credential as none', () => {
    expect(http({ credential: '' }).settings).not.toHaveProperty('credential');
    expect(http({ credential: 'crm' }).settings.credential).toBe('crm');
  });
});

describe('a Service node', () => {
  it.each([undefined, '', 'pickJson', 'com.example.Converter#convert', 'javaDelegate#', 'javaDelegate#a#b'])(
    'refuses the delegate %j',
    (delegate) => {
      expect(service({ delegate }).messages).toEqual(['The x node must set a delegate in the form javaDelegate#key']);
    },
  );

  it('is published with an unknown delegate', () => {
    expect(service({ delegate: 'javaDelegate#other' })).toMatchObject({ errors: [], warnings: ['unknown-delegate'] });
  });

  it("has a known delegate's params checked", () => {
    const delegate = 'javaDelegate#pickJson';
    expect(service({ delegate, params: '{"path": "a"}' })).toMatchObject({
      ...CLEAN,
      settings: { params: { path: 'a' } },
    });
    expect(service({ delegate, params: { pth: 'a' } })).toMatchObject({
      errors: ['invalid-params'],
      warnings: ['unknown-field'],
    });
    expect(service({ delegate, params: [] }).errors).toEqual(['invalid-setting']);
    expect(service({ delegate, params: { path: 'a' }, inputVariables: [] }).warnings).toEqual(['no-input-variable']);
  });
});

describe('an Agent node', () => {
  it.each([undefined, ' '])('refuses the agent %j', (agent) => {
    expect(check({ type: 'agent', agent }).messages).toEqual([
      'The x node must have an agent definition external reference code',
    ]);
  });

  it('waits two minutes by default', () => {
    expect(check({ type: 'agent', agent: 'other', timeout: '' }).settings).toEqual({
      agent: 'other',
      timeout: 120_000,
    });
  });
});
