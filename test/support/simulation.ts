import { advance, callsOf, interruptions } from '../../libs/execution/src/domain/advance.js';
import { effectsOf, outcomeEvent } from '../../libs/execution/src/domain/effects.js';
import { resolverOf, viewOf } from '../../libs/execution/src/domain/event-view.js';
import { begin, fold } from '../../libs/execution/src/domain/evolve.js';
import { Graph } from '../../libs/execution/src/domain/graph.js';
import { errorOf, outputOf, statusOf } from '../../libs/execution/src/domain/state.js';
import { compile } from '../../libs/workflows/src/domain/compile.js';

const stored = (event: any) => JSON.parse(JSON.stringify(event));

export const replied = (text: string, more: object = {}, tokens: number | null = null): any => ({
  type: 'ModelReplied',
  facts: { inputTokens: tokens, outputTokens: tokens },
  data: { model: 'm', text, finishReason: 'stop', ...more },
});
export const responded = (body: string): any => ({ type: 'HttpResponded', facts: { status: 200 }, data: { body } });
export const found = (...passages: any[]): any => ({
  type: 'SearchCompleted',
  facts: { documents: passages.map((passage) => passage.document) },
  data: { passages, roles: [] },
});

/** One run of the pure engine, with the test in the place of the outside world. */
export class Simulation {
  readonly graph: Graph;
  readonly events: any[];
  state;

  constructor(definition: any, input: object = {}, agent: object = {}) {
    const { release, errors } = compile(definition, undefined);
    if (!release) throw new Error(JSON.stringify(errors));
    this.graph = new Graph(stored(release.plan));
    const facts = { workflow: 'w', version: 1, planDigest: '', revision: 1 };
    this.events = [
      stored({ type: 'RunStarted', actor: 'u', facts, data: { user: 'u', input, outputVariable: 'out', ...agent } }),
    ];
    this.state = begin(this.events[0]);
  }

  /** One commit's worth. */
  commit(inputs: any[], budget?: number) {
    const { state, events, more } = advance(this.graph, this.state, inputs, budget);
    this.state = state;
    this.events.push(...events.map(stored));
    return more;
  }

  give(...inputs: any[]) {
    for (let more = this.commit(inputs); more;) more = this.commit([]);
    return this;
  }

  /** Forgets all but the stored events, and gives what a new owner would record first. */
  crash() {
    this.state = fold(this.events);
    return interruptions(this.state);
  }

  get calls() {
    return callsOf(this.state);
  }

  get request(): any {
    return this.calls[0].request.data;
  }

  get signals(): any[] {
    return effectsOf('run', this.state).filter((effect) => effect.kind === 'signal');
  }

  answer(outcome: any) {
    return this.give(outcomeEvent(this.calls[0], outcome));
  }

  endChild(data: object, status = 'completed', tokens: number | null = null) {
    const [[child, { node, step }]] = this.state.children;
    const facts = { child, status, inputTokens: tokens, outputTokens: tokens };
    return this.give({
      type: 'ChildEnded',
      node,
      step,
      facts,
      data: { output: null, outputVariable: 'answer', sources: [], models: [], ...data },
    });
  }

  get result() {
    const { state } = this;
    const variables = Object.fromEntries([...state.variables].map(([name, { value }]) => [name, value]));
    return {
      status: statusOf(state),
      output: outputOf(state),
      error: errorOf(state),
      variables,
      usage: state.usage,
      sources: state.sources,
    };
  }

  /** The events as clients see them. */
  get views(): any[] {
    const resolve = resolverOf((seq) => this.events[seq - 1]);
    return this.events.map((event) => ({
      type: event.type,
      node: event.node,
      step: event.step,
      ...viewOf(event, resolve),
    }));
  }

  get path() {
    return this.events.filter((event) => event.type === 'NodeStarted').map((event) => event.node);
  }
}

export const simulate = (definition: any, input?: object, agent?: object) =>
  new Simulation(definition, input, agent).give();

/** What the API sends for a person who completes the task of this step. */
export const decided = ({ node, id }: any, transition: string, variables: object = {}, actor = 'u'): any => ({
  type: 'TaskCompleted',
  actor,
  node,
  step: id,
  facts: { transition, actorRoles: [], request: '' },
  data: { user: actor, userName: actor, variables, sources: [] },
});
