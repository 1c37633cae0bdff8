// LangGraph JS: a compiled graph with the Postgres checkpointer, invoked in process with a thread for each run.
import { randomUUID } from 'node:crypto';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import pg from 'pg';

export async function start(url, workloads, poolSize) {
  const checkpointer = new PostgresSaver(new pg.Pool({ connectionString: url, max: poolSize }));
  await checkpointer.setup();
  const graphs = new Map();
  for (const { code, steps, effect } of workloads) {
    const graph = new StateGraph(Annotation.Root({ text: Annotation() }));
    const names = Array.from({ length: steps }, (_, index) => `step${index + 1}`);
    for (const name of names)
      graph.addNode(name, effect ? async ({ text }) => ({ text: await effect(text) }) : () => ({}));
    [START, ...names].forEach((name, index) => graph.addEdge(name, names[index] ?? END));
    graphs.set(code, graph.compile({ checkpointer }));
  }
  return async ({ code, input }) => {
    const options = { configurable: { thread_id: randomUUID() }, durability: 'sync' };
    return (await graphs.get(code).invoke({ text: input }, options)).text;
  };
}
