import { SinkTranslator } from './sink-events.js';

it("sends an LLM node's answer, and not the reply in which it called a tool", () => {
  const translator = new SinkTranslator('run', 'paint', () => true);
  const events: any[] = [
    { type: 'ModelReplied', node: 'ask', data: { text: '', toolCalls: [{ name: 'generateImage' }] } },
    { type: 'ModelReplied', node: 'ask', data: { text: 'Here it is' } },
    { type: 'RunCompleted', data: { output: 'Here it is' } },
  ];
  const sent = events.flatMap((event) => translator.take(event) ?? []);
  expect(sent.map(({ data }) => JSON.parse(data).data)).toEqual(['Here it is']);
});
