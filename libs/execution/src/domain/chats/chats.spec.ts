import fc from 'fast-check';
import { connected, END, inARow, START, variables } from '../../../../../test/support/definitions.js';
import { deepAgent, RESPONSE, TRIGGER, wired } from '../../../../../test/support/groups.js';
import { llmNode, templateNode } from '../../../../../test/support/runs.js';
import { found, replied, simulate } from '../../../../../test/support/simulation.js';
import { answerText, GrowingAnswer, messageText } from '../../contract/index.js';
import { answeringNodes } from './answering-nodes.js';
import { turnEntry, withinDocumentLimit, withinLengthLimit } from './turns.js';

describe("a turn's texts", () => {
  it.each<[any, string | undefined, string]>([
    [{ tone: 'dry', text: 'Hi' }, 'text', 'Hi'],
    [{ anything: 'Hi', session_id: 's' }, undefined, 'Hi'],
    [{ system_prompt: 'Inner', user_prompt: 'Hi' }, undefined, 'Hi'],
    [{ model: 'm', messages: [{ role: 'user', content: 'Hi' }] }, undefined, 'Hi'],
    [{ a: 1, b: 2, sessionId: 's' }, undefined, '{"a":1,"b":2}'],
  ])('finds the message in %j', (input, variable, text) => expect(messageText(input, variable)).toBe(text));

  it("takes only the answer from a deep agent's output, however it is wrapped", () => {
    const output: any = simulate(deepAgent(), { request: 'Inner' }).answer(replied('Yes')).result.output;
    const wrappings = [
      output,
      { data: { answer: output, session_id: 's' } },
      { messages: output.messages },
      { text: 'Yes', sources: [] },
    ];
    expect(wrappings.map(answerText)).toEqual(['Yes', 'Yes', 'Yes', 'Yes']);
    expect([{ a: output, b: 1 }, { total: 3 }, null].map(answerText)).toEqual(['{"a":"Yes","b":1}', '{"total":3}', '']);
  });
});

describe('a history', () => {
  it('passes over a turn that is too long for it', () => {
    const turns = [60_000, 50_000, 40_000, 1].map((length) => ({ input: '', output: 'x'.repeat(length) }));
    expect(withinLengthLimit(turns).map(({ output }) => output.length)).toEqual([60_000, 40_000]);
  });

  it('ends where its documents become too many', () => {
    const drawing = (count: number) => ({ documents: Array.from({ length: count }, (_, n) => `d${n}`) });
    expect(withinDocumentLimit([5, 1000, 1001, 5].map(drawing))).toHaveLength(2);
  });

  it("is drawn on by a turn whose child saw it, as are the child's documents", () => {
    const ask = llmNode({ rag: { contentRetriever: { key: 'liferay' } } });
    const passage = { version: 1, title: '', text: '', score: 9 };
    const run = simulate(inARow(ask, { id: 'sub', type: 'agent', agent: 'other' }), { request: 'Hi' })
      .answer(found({ ...passage, document: 'own' }, { ...passage, document: 'far', site: 'https://a.example' }))
      .answer(replied(''))
      .answer({ type: 'ChildStarted', facts: { child: 'c' } })
      .endChild({ sources: [{ ...passage, document: 'found' }], recalled: ['seen'] });
    expect(turnEntry({ ...run.state, turn: { chat: 'chat', number: 1 } })).toMatchObject({
      documents: ['own', 'found'],
      recalled: ['seen'],
    });
  });
});

it.each<[string, any, string[]]>([
  ['the last of two', inARow(llmNode({ id: 'draft' }), llmNode()), ['ask']],
  ['one that is rewritten', inARow(llmNode(), templateNode('x')), []],
  ['one that writes another variable', inARow(llmNode({ outputVariables: variables('other') })), []],
  ['one with a tool', inARow(llmNode({ tools: [{ externalReferenceCode: 'L_IMAGE_GENERATION' }] })), []],
  ['one before a response', wired([TRIGGER, llmNode(), RESPONSE], 'in>ask ask>out'), ['ask']],
  [
    'one before a response with params',
    wired([TRIGGER, llmNode(), { ...RESPONSE, params: { a: 1 } }], 'in>ask ask>out'),
    [],
  ],
  [
    'two side by side',
    connected(
      [START, { id: 'f', type: 'fork' }, llmNode(), llmNode({ id: 'b' }), { id: 'j', type: 'join' }, END],
      'start>f f>ask f>b ask>j b>j j>end',
    ),
    [],
  ],
])('knows which LLM node surely gives the answer: %s', (_, definition, nodes) => {
  expect([...answeringNodes(simulate(definition, { request: '' }).graph, 'response')]).toEqual(nodes);
});

it('sends an answer once and in whole characters, however attempts break off', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '😀'), maxLength: 6 });
  const property = fc.property(
    fc.array(text, { minLength: 1, maxLength: 4 }),
    fc.integer({ min: 1, max: 3 }),
    (attempts, size) => {
      const answer = new GrowingAnswer();
      let [sent, expected] = ['', ''];
      attempts.forEach((reply, attempt) => {
        for (let offset = 0; offset < reply.length; offset += size) {
          const piece = answer.add({
            node: 'n',
            step: 1,
            request: 1,
            attempt,
            offset,
            text: reply.slice(offset, offset + size),
          });
          expect(piece.isWellFormed()).toBe(true);
          sent += piece;
        }
        if (reply.startsWith(expected)) expected = reply;
      });
      const last = attempts.at(-1)!;
      expect([sent, answer.rest(last)]).toEqual([expected, last === expected ? '' : undefined]);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 500 });
});
