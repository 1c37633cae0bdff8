// DBOS Transact: a registered workflow of steps, called in process.
import { DBOS } from '@dbos-inc/dbos-sdk';

export async function start(url, workloads, poolSize) {
  const workflows = new Map();
  for (const { code, steps, effect = async (text) => text } of workloads) {
    const workflow = async (input) => {
      let text = input;
      for (let step = 1; step <= steps; step++) text = await DBOS.runStep(() => effect(text), { name: `step${step}` });
      return text;
    };
    workflows.set(code, DBOS.registerWorkflow(workflow, { name: code }));
  }
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: url,
    systemDatabasePoolSize: poolSize,
    runAdminServer: false,
    logLevel: 'warn',
  });
  await DBOS.launch();
  return ({ code, input }) => workflows.get(code)(input);
}
