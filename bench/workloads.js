export const MODEL_REPLY = 'r'.repeat(512);

const text = [{ name: 'text' }];

function chain(count, node) {
  const steps = Array.from({ length: count }, (_, index) => ({ id: `step${index + 1}`, ...node }));
  const nodes = [{ id: 'start', type: 'start' }, ...steps, { id: 'end', type: 'end' }];
  return { nodes, transitions: nodes.slice(1).map((next, index) => ({ from: nodes[index].id, to: next.id })) };
}

/** Each has an agent that takes and gives `text`. */
export function workloads(target) {
  return [
    { code: 'states', title: 'Ten State nodes', definition: chain(10, { type: 'state' }), input: 'go', output: 'go' },
    {
      code: 'http',
      title: 'Ten HTTP calls',
      definition: chain(10, { type: 'http-request', method: 'GET', url: `${target}/ok`, outputVariables: text }),
      input: 'go',
      output: '{"ok":true}',
    },
    {
      code: 'model',
      title: 'Three model calls of 512 bytes',
      definition: chain(3, { type: 'llm', userMessage: '{{text}}', inputVariables: text, outputVariables: text }),
      input: 'q'.repeat(512),
      output: MODEL_REPLY,
    },
  ];
}
