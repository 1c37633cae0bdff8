import { Injectable } from '@nestjs/common';
import { edgesOf, type Plan, type Positions } from '#contract/workflows';
import { notFound, RunledgerError, type Caller } from '#kernel';
import { Handles } from '#platform';
import { getRunGraph, type ByRunId, type RunGraph } from '../../contract/index.js';
import { digestOf, Plans } from '../../infra/plans.js';
import { startFactsOf } from '../../proof/run-verdict.js';
import { RunReader } from './run-reader.js';

@Injectable()
export class RunGraphs {
  constructor(
    private readonly reader: RunReader,
    private readonly plans: Plans,
  ) {}

  @Handles(getRunGraph)
  async get(caller: Caller, { id }: ByRunId): Promise<RunGraph> {
    const run = await this.reader.require(caller, id, getRunGraph.name);
    const first = await this.reader.checkedRows(caller.tenant, run.id, 1);
    if (!first) throw notFound('run', id);
    const pin = startFactsOf(first);
    const row = await this.plans.pinnedRow(caller.tenant, pin);
    if (!row || digestOf(row) !== pin.planDigest)
      throw new RunledgerError('tampered', 'The plan that the run started with is changed or missing');

    const plan = JSON.parse(row.plan) as Plan;
    const positions = new Map((JSON.parse(row.positions) as Positions).map(({ id, x, y }) => [id, { x, y }]));
    return {
      nodes: plan.nodes.map(({ id, type, label }) => ({ id, type, label, position: positions.get(id) })),
      transitions: edgesOf(plan),
    };
  }
}
