import { ChatGatherer } from './chat-gatherer.js';

function callsIn(...fragments: object[]) {
  const gatherer = new ChatGatherer('m');
  for (const fragment of fragments) gatherer.add({ choices: [{ delta: { tool_calls: [fragment] } }] });
  gatherer.add({ choices: [{ finish_reason: 'stop' }] });
  return gatherer.reply()?.toolCalls?.map((call) => `${call.name}${call.arguments}`);
}
const part = (index: number | undefined, id: string | undefined, name: string | undefined, args: unknown) => ({
  index,
  id,
  function: { name, arguments: args },
});
const _ = undefined;

it.each([
  [
    'interleaved by index',
    [part(0, 'a', 'f', '('), part(1, 'b', 'g', '['), part(0, _, _, ')'), part(1, _, _, ']')],
    ['f()', 'g[]'],
  ],
  ['all with index 0', [part(0, 'a', 'f', '()'), part(0, 'b', 'g', '['), part(0, _, _, ']')], ['f()', 'g[]']],
  ['with a new id in each fragment', [part(2, 'a', 'f', '('), part(2, 'b', _, ')')], ['f()']],
  ['with the id and name repeated', [part(0, 'a', 'f', '('), part(0, 'a', 'f', ')')], ['f()']],
  ['with no id and no index', [part(_, _, 'f', '{}'), part(_, _, 'f', { x: 1 })], ['f{}', 'f{"x":1}']],
  ['with no index, and an object for arguments', [part(_, 'a', 'f', { x: 1 })], ['f{"x":1}']],
])('gathers tool calls that come %s', (_how, fragments, calls) => {
  expect(callsIn(...fragments)).toEqual(calls);
});
