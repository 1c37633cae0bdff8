import { inARow, START, variables } from '../../../../test/support/definitions.js';
import { simulate } from '../../../../test/support/simulation.js';
import { offlineReply } from './offline-model.js';

const passage = (title: string) => ({ document: title, version: 1, title, text: `${title} text.`, score: 6 });

function decided(question: string) {
  const prompt = 'Choose billing for invoices and refunds. Choose repair when a device is broken.';
  const decide = { id: 'decide', type: 'ai-decision', prompt, userMessage: '{{q}}', inputVariables: variables('q') };
  const exits = ['billing', 'repair'];
  const definition = {
    nodes: [START, decide, ...exits.map((id) => ({ id, type: 'end' }))],
    transitions: [{ from: 'start', to: 'decide' }, ...exits.map((to) => ({ from: 'decide', to }))],
  };
  const reply = offlineReply(simulate(definition, { q: question }).request, []);
  return reply.toolCalls && JSON.parse(reply.toolCalls[0].arguments);
}

it('quotes the best passages, and says what it is', () => {
  const { request } = simulate(inARow({ id: 'ask', type: 'llm' }));
  const reply = offlineReply(request, ['One', 'Two', 'Three'].map(passage));
  expect(reply.model).toBe('offline');
  expect(reply.text).toMatch(/^\[offline model.*One text.*Two text\.$/s);
  expect(offlineReply(request, []).text).toMatch(/^\[offline model.*no passage/s);
});

it('decides by the words that the question shares with what the prompt says of each choice', () => {
  expect(decided('Where is my refund?')).toEqual({
    transitionName: 'billing',
    reason: expect.stringContaining('offline'),
  });
  expect(decided('My devices are BROKEN').transitionName).toBe('repair');
  expect(decided('Good morning')).toBeUndefined();
});
