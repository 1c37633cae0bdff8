// How long a backtest of 1,000 runs takes. docs/forks.md has the method.
import pLimit from 'p-limit';
import { startServing } from '../scripts/processes.js';
import { quantile, withInstallation } from './installation.js';

const [RUNS, REPEATS] = [1000, 5];
const [OLD, NEW] = [500, 637];

const strings = (...names) => names.map((name) => ({ name, type: 'string' }));
const workflow = (threshold) => ({
  nodes: [
    { id: 'start', type: 'start' },
    {
      id: 'assess',
      type: 'llm',
      userMessage: 'Does the refund policy cover a claim of {{amount}}?',
      inputVariables: strings('amount'),
      outputVariables: strings('response'),
      rag: { contentRetriever: { key: 'liferay' } },
    },
    { id: 'check', type: 'condition', expression: `amount >= ${threshold} ? "review" : "settle"` },
    { id: 'review', type: 'end' },
    { id: 'settle', type: 'end' },
  ],
  transitions: [
    { from: 'start', to: 'assess' },
    { from: 'assess', to: 'check' },
    { from: 'check', to: 'review' },
    { from: 'check', to: 'settle' },
  ],
});

const standIns = await startServing(['bench/stand-ins.js']);
const env = { OPENAI_BASE_URL: `${standIns.url}/v1`, OPENAI_MODEL: 'stand-in' };
await withInstallation({ env }, async ({ call }) => {
  for (let n = 0; n < 5; n++) {
    const text = `The refund policy does cover a claim. ${`Clause ${n} sets its terms. `.repeat(30)}`;
    await call('PUT', `/v1/documents/policy-${n}`, { title: 'Refund policy', text, readers: 'everyone' });
  }
  await call('PUT', '/v1/workflows/claims', workflow(OLD));
  const runs = await pLimit(32).map(Array(RUNS).keys(), (amount) =>
    call('POST', '/v1/runs', { workflow: 'claims', input: { amount }, wait: 60 }),
  );
  if (runs.some(({ status, sources }) => status !== 'completed' || sources.length === 0))
    throw new Error('A run failed or found nothing');
  // From here on, a call to the model could only fail.
  await standIns.stop();
  await call('PUT', '/v1/workflows/claims/draft', workflow(NEW));

  const ids = (list) => list.toSorted().join();
  const times = [];
  for (let turn = 0; turn < REPEATS; turn++) {
    const began = performance.now();
    const { counts, items } = await call('POST', '/v1/workflows/claims/backtest', {});
    times.push(Math.round(performance.now() - began));
    const exact = ids(items.map(({ run }) => run)) === ids(runs.slice(OLD, NEW).map(({ id }) => id));
    if (!exact || counts.changedPath !== NEW - OLD || counts.same !== RUNS - (NEW - OLD))
      throw new Error(`The report is wrong: ${JSON.stringify(counts)}`);
  }
  console.log(
    `${RUNS} runs, ${NEW - OLD} of them changed: ${quantile(times, 0.5)} ms (each turn: ${times.join(', ')})`,
  );
}).finally(() => standIns.stop());
