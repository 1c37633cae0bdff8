import { Injectable } from '@nestjs/common';
import { invalid, LIMITS, notFound, RunledgerError, toPage, type Caller, type InputOf, type Page } from '#kernel';
import { Handles } from '#platform';
import { getRunStep, listRunSteps, type StepDetail, type StepSummary } from '../../contract/index.js';
import { Allowance } from '../../domain/rewind/allowance.js';
import { tellStep } from '../../domain/rewind/step-detail.js';
import { erasedError, RunReader } from '../runs/run-reader.js';
import { RunRecords, type RunRecord } from './run-records.js';

@Injectable()
export class RunSteps {
  constructor(
    private readonly reader: RunReader,
    private readonly records: RunRecords,
  ) {}

  @Handles(listRunSteps)
  async list(caller: Caller, { id, at, limit, after }: InputOf<typeof listRunSteps>): Promise<Page<StepSummary>> {
    const { steps } = await this.rewound(caller, id, at, listRunSteps.name);
    const later = steps.map(({ summary }) => summary).filter(({ step }) => step > Number(after ?? 0));
    return toPage(
      later,
      limit,
      ({ step }) => String(step),
      (summary) => summary,
    );
  }

  @Handles(getRunStep)
  async get(caller: Caller, { id, at, step }: InputOf<typeof getRunStep>): Promise<StepDetail> {
    const { run, steps, events, erased } = await this.rewound(caller, id, at, getRunStep.name);
    const found = steps.find(({ summary }) => summary.step === step);
    if (!found) throw notFound('step', String(step));
    if (erased) throw erasedError(run.id);
    const allowance = new Allowance(LIMITS.runBytes);
    const told = tellStep(found, events, allowance.resolverOf(events));
    const turns = await this.records.addHistory(caller.tenant, told, allowance);
    await this.records.recordLook(caller, turns, getRunStep.name);
    return told.detail;
  }

  private async rewound(caller: Caller, id: string, at: number | undefined, through: string): Promise<RunRecord> {
    const run = await this.reader.require(caller, id, through);
    if (at !== undefined && at > run.headSeq)
      throw invalid([{ code: 'invalid-field', field: 'at', message: `at: the run has only ${run.headSeq} events` }]);
    const record = await this.records.read(caller.tenant, run.id, at);
    if (record.fault && record.fault.seq <= (at ?? Infinity))
      throw new RunledgerError('tampered', `The run's ledger cannot be trusted. ${record.fault.reason}`);
    return record;
  }
}
