export const MODEL_REPLY = 'r'.repeat(512);

const text = [{ name: 'text' }];

function chain(count, node) {
  const steps = Array.from({ length: count }, (_, index) => ({ id: `step${index + 1}`, ...node }));
  const nodes = [{ id: 'start', type: 'start' }, ...steps, { id: 'end', type: 'end' }];
  return { nodes, transitions: nodes.slice(1).map((next, index) => ({ from: nodes[index].id, to: next.id })) };
}

async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.text();
}

/** The least that a streamed completion takes, with no SDK. */
async function complete(target, content) {
  const response = await fetch(`${target}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'stand-in', stream: true, messages: [{ role: 'user', content }] }),
  });
  const chunks = (await response.text()).match(/(?<=^data: )\{.*/gm) ?? [];
  return chunks.map((chunk) => JSON.parse(chunk).choices[0]?.delta.content ?? '').join('');
}

/**
 * Each is `steps` steps in a row, which take and give `text`. Runledger gets the `definition`, and the others get
 * `effect` as the code of a step.
 */
export function workloads(target) {
  const all = [
    {
      code: 'states',
      title: 'Ten steps with no effect',
      steps: 10,
      node: { type: 'state' },
      input: 'go',
      output: 'go',
    },
    {
      code: 'http',
      title: 'Ten HTTP calls',
      steps: 10,
      node: { type: 'http-request', method: 'GET', url: `${target}/ok`, outputVariables: text },
      effect: () => get(`${target}/ok`),
      input: 'go',
      output: '{"ok":true}',
    },
    {
      code: 'model',
      title: 'Three model calls of 512 bytes',
      steps: 3,
      node: { type: 'llm', userMessage: '{{text}}', inputVariables: text, outputVariables: text },
      effect: (content) => complete(target, content),
      input: 'q'.repeat(512),
      output: MODEL_REPLY,
    },
  ];
  return all.map((workload) => ({ ...workload, definition: chain(workload.steps, workload.node) }));
}

/** Gives a workload's agent to the tenant that `call` speaks for. */
export async function define(call, { code, title, definition }) {
  await call('PUT', `/v1/agents/${code}`, { title, inputVariables: ['text'], outputVariable: 'text' });
  await call('PUT', `/v1/workflows/${code}`, definition);
}

export async function runOn(call, { code, input }) {
  const run = await call('POST', '/v1/runs', { agent: code, input: { text: input }, wait: 120 });
  if (run.status !== 'completed') throw new Error(`A run did not complete: ${JSON.stringify(run)}`);
  return run.output;
}

/** Keeps `concurrency` runs going for a time, and checks each result. */
export async function load(run, workload, { concurrency, seconds }) {
  const latencies = [];
  const began = performance.now();
  const lane = async () => {
    while (performance.now() - began < seconds * 1000) {
      const sent = performance.now();
      const output = await run(workload);
      if (output !== workload.output) throw new Error(`Wrong result: ${JSON.stringify(output)}`);
      latencies.push(performance.now() - sent);
    }
  };
  await Promise.all(Array.from({ length: concurrency }, lane));
  return { latencies, rate: latencies.length / ((performance.now() - began) / 1000) };
}
