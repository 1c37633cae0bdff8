import fc from 'fast-check';
import { variables } from '../../../../test/support/definitions.js';
import { found, replied, responded, Simulation } from '../../../../test/support/simulation.js';
import { failed, outcomeEvent } from './effects.js';
import { findDivergence } from './replay.js';

const NAMES = ['a', 'out', '__proto__'];
const MOST_ANSWERS = 40;
const name = fc.constantFrom(...NAMES);
const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 80, size: 'max' }),
  fc.constantFrom('\0\ud800', '{{a}}', 'back', 'on', '..', '{"k":"v"}'),
);

const wiring = fc.record({
  inputVariables: fc.uniqueArray(fc.record({ name, type: fc.constantFrom('string', 'json') }), {
    selector: (variable) => variable.name,
  }),
  outputVariables: name.map((output) => variables(output)),
});
const settings = fc.oneof(
  fc.constant({ type: 'llm', prompt: '{{out}}', userMessage: '{{a}} {{__proto__}}' }),
  fc.constant({ type: 'llm', userMessage: '{{out}}', rag: { contentRetriever: { key: 'liferay' } } }),
  fc.constant({ type: 'ai-decision', userMessage: '{{a}}' }),
  fc.record({
    type: fc.constant('http-request'),
    method: fc.constant('POST'),
    url: fc.constant('https://a.example/{{a}}'),
    payload: fc.constant('{{out}}'),
    retry: fc.constantFrom(false, 3),
  }),
  fc.constant({ type: 'service', delegate: 'javaDelegate#fillTemplate', params: { template: '<{{a}}>' } }),
  fc.constant({ type: 'service', delegate: 'javaDelegate#pickJson', params: { path: 'k', default: '' } }),
  fc.constant({ type: 'agent', agent: 'helper' }),
  fc.constant({ type: 'state' }),
);

/** A row of nodes in which each decision may also jump anywhere, backwards too. */
const workflow = fc.array(fc.tuple(settings, wiring, fc.nat()), { minLength: 1, maxLength: 8 }).map((parts) => {
  const between = parts.map(([node, wires], index) => ({ id: `n${index}`, ...wires, ...node }));
  const nodes: any[] = [{ id: 'start', type: 'start' }, ...between, { id: 'end', type: 'end' }];
  const jumps = between.flatMap(({ id, type }, index) =>
    type === 'ai-decision'
      ? [{ from: id, to: nodes[1 + (parts[index][2] % (nodes.length - 1))].id, name: 'back' }]
      : [],
  );
  return {
    nodes,
    transitions: [
      ...nodes.slice(1).map((to, index) => ({ from: nodes[index].id, to: to.id, name: 'on', default: true })),
      ...jumps,
    ],
  };
});

const fate = fc.oneof(
  { weight: 8, arbitrary: fc.constant('works') },
  { weight: 2, arbitrary: fc.constant('passing fault') },
  fc.constantFrom('fault', 'cancel', 'works'),
);
const answers = fc.array(fc.record({ fate, text, jump: fc.boolean() }), { minLength: 1, maxLength: 12 });
const crashes = fc.array(
  fc.record({
    budget: fc.integer({ min: 0, max: 6 }),
    when: fc.constantFrom('never', 'before the commit', 'after the commit'),
  }),
  { maxLength: 40, size: 'max' },
);

function outcomeFor({ request, step }, { fate, text, jump }) {
  if (fate.endsWith('fault')) return failed('broken', text, fate === 'passing fault');
  if (request.type === 'SearchRequested')
    return found({ document: `d${text.length}`, version: 1, title: text, text, score: 6 });
  if (request.type === 'ModelRequested') return replied(request.data.tools && jump ? 'back' : text, {}, text.length);
  return request.type === 'HttpRequested'
    ? responded(text)
    : { type: 'ChildStarted', facts: { child: `child${step}` } };
}

/** What the world says next. It depends on the answers recorded so far, as a retry with the same key would. */
function nextInput(run: Simulation, script) {
  const given = run.events.filter(
    (event) =>
      /Replied|Responded|Search.*ed|Child(Started|Ended)|AttemptFailed|Timer/.test(event.type) &&
      event.data?.code !== 'interrupted',
  ).length;
  const answer = script[given % script.length];
  if (!run.state.stopping && (answer.fate === 'cancel' || given > MOST_ANSWERS)) return { type: 'CancelRequested' };
  if (run.calls.length > 0) return outcomeEvent(run.calls[0], outcomeFor(run.calls[0], answer));
  const timer = run.signals.find((signal) => signal.input.type === 'TimerFired');
  if (timer && (run.state.children.size === 0 || answer.fate !== 'works')) return timer.input;
  const [[child, { node, step }]] = run.state.children;
  const data = { output: answer.text, outputVariable: 'a', sources: [], models: [] };
  return {
    type: 'ChildEnded',
    node,
    step,
    facts: { child, status: 'completed', inputTokens: 1, outputTokens: null },
    data,
  };
}

function runThrough(definition, input, script, faults) {
  const run = new Simulation(definition, input);
  const performed: { key: string; finished: boolean }[] = [];
  let inputs: any[] = [];
  for (let turn = 0; !run.state.ended; turn++) {
    const { budget, when } = faults[turn] ?? {};
    const more = when !== 'before the commit' && run.commit(inputs, budget);
    if (when?.endsWith('commit')) {
      inputs = run.crash();
    } else if (more || run.state.ended) {
      inputs = [];
    } else {
      for (const { step, index } of run.calls) {
        const results = run.events.filter(
          (event) =>
            event.step === step && /Replied|Responded|SearchCompleted|ChildStarted|NodeCompleted/.test(event.type),
        );
        performed.push({ key: `${step}.${index}`, finished: results.length >= index });
      }
      inputs = [nextInput(run, script)];
    }
  }
  return { run, performed };
}

/** The story of a run, without the attempts that crashes added. */
const story = (run: Simulation) =>
  run.views
    .filter(({ type, data }) => type !== 'AttemptStarted' && data.code !== 'interrupted')
    .map(({ type, node, step, data }) =>
      JSON.parse(JSON.stringify({ type, node, step, data: { ...data, timer: undefined } })),
    );

it('resumes after any crashes as if there had been none, and replay agrees', () => {
  const seen = new Set<string>();
  const property = fc.property(workflow, text, answers, crashes, (definition, a, script, faults) => {
    const calm = runThrough(definition, { a }, script, []);
    const shaken = runThrough(definition, { a }, script, faults);
    expect(shaken.run.result).toEqual(calm.run.result);
    expect(story(shaken.run)).toEqual(story(calm.run));
    expect(shaken.performed.filter(({ finished }) => finished)).toEqual([]);
    expect(new Set(shaken.performed.map(({ key }) => key))).toEqual(new Set(calm.performed.map(({ key }) => key)));
    for (const { run } of [calm, shaken]) expect(findDivergence(run.graph, run.events)).toBeUndefined();
    for (const { type, data } of shaken.run.events) seen.add(data?.code === 'interrupted' ? 'interrupted' : type);
  });
  fc.assert(property, { seed: 20261225, numRuns: 500 });
  // Guards the generators: the property is worth little if these never come up.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      'interrupted',
      'RetryScheduled',
      'ChildCancelRequested',
      'RunCompleted',
      'RunFailed',
      'RunCancelled',
    ]),
  );
});
