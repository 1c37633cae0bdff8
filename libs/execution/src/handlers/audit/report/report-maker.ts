import { LIMITS, RunledgerError } from '#kernel';
import type { StepDetail, StepSummary } from '../../../contract/index.js';
import { Allowance } from '../../../domain/rewind/allowance.js';
import { eventView, tellStep, type ToldStep } from '../../../domain/rewind/step-detail.js';
import type { Recorded, StepRecord } from '../../../domain/rewind/steps.js';
import type { Resolve } from '../../../domain/text.js';
import type { RunRecord } from '../run-records.js';
import { happeningEntry, isHappening } from './happenings.js';
import { outsideCallOf } from './outside-calls.js';
import type { Entry, Report, RunSection } from './page.js';
import { bareSection, endOf, outcomeOf } from './run-section.js';
import { bareEntry, decisionOf, quotesOf, stepEntry } from './step-entry.js';
import { citationOf, count, factsOf, timeOf } from './wording.js';

/** About what an event takes in the page, apart from its content. */
const EVENT_LENGTH = 200;

/** What a report needs besides its runs' events. */
export interface Sources {
  read(run: string): Promise<RunRecord>;
  addHistory(step: ToldStep, allowance: Allowance): Promise<string[]>;
  codesOf(users: string[]): Promise<ReadonlyMap<string, string | null>>;
  picturesOf(events: readonly Recorded[]): Promise<Entry['pictures']>;
}

/** Gathers one report. It holds one run's events at a time. */
export class ReportMaker {
  /** The other runs of which it shows something. */
  readonly shown: string[] = [];
  private readonly allowance = new Allowance(LIMITS.reportLength);
  private readonly faults = new Set<string>();
  private readonly decisions: Report['decisions'] = [];
  private readonly calls: Report['calls'] = [];
  private readonly cited = new Map<string, Report['sources'][number]>();
  private readonly runs: RunSection[] = [];
  private events = 0;
  private erased = 0;

  constructor(private readonly sources: Sources) {}

  async make(id: string, madeFor: string, now: string): Promise<Report> {
    const queue = new Set([id]);
    for (const run of queue) {
      if (this.allowance.isSpent || this.runs.length >= LIMITS.reportRuns) break;
      const record = await this.sources.read(run);
      this.runs.push(await this.section(record, run !== id));
      if (run !== id) this.shown.push(run);
      for (const { summary } of record.steps) for (const child of summary.children) queue.add(child);
    }
    const { decisions, calls, runs } = this;
    const notices = this.notices(queue.size - runs.length);
    return {
      title: `Run ${id}`,
      madeAt: timeOf(now),
      madeFor,
      notices,
      decisions,
      calls,
      sources: [...this.cited.values()],
      runs,
    };
  }

  private notices(leftOut: number): Report['notices'] {
    const notices: Report['notices'] = [...this.faults].map((text) => ({
      tone: 'bad',
      heading: 'The chain is broken.',
      text,
    }));
    if (notices.length === 0) {
      const where = this.runs.length > 1 ? ` of this run and ${count(this.runs.length - 1, 'child run')}` : '';
      const text = `All ${count(this.events, 'event')}${where} matched their hashes when this report was made.`;
      notices.push({ tone: 'good', heading: 'The chain is intact.', text });
    }
    if (this.erased > 0) {
      const text = `Of ${this.runs.length > 1 ? count(this.erased, 'run') : 'this run'}, only the headers of the events are left.`;
      notices.push({ tone: 'plain', heading: 'Erased.', text });
    }
    if (this.allowance.isSpent || leftOut > 0) {
      const texts = [
        this.allowance.isSpent && 'The last steps show only their headers; the API has each in full.',
        leftOut > 0 && `Neither shown nor checked: ${count(leftOut, 'child run')}, with any that they started.`,
      ];
      notices.push({ tone: 'plain', heading: 'Too large for one page.', text: texts.filter(Boolean).join(' ') });
    }
    return notices;
  }

  private async section(record: RunRecord, isChild: boolean): Promise<RunSection> {
    const { run, events, steps, erased, fault } = record;
    this.events += events.length;
    if (erased) this.erased++;
    const { tamperedAt } = (events.at(-1)?.event.facts ?? {}) as { tamperedAt?: number };
    if (tamperedAt) this.faults.add(`Run ${run.id}: event ${tamperedAt} had been changed before the run was erased.`);
    if (fault) this.faults.add(`Run ${run.id}: ${fault.reason}. Nothing from there on is shown.`);

    const codes = await this.sources.codesOf([run.userId, ...events.flatMap(({ event }) => event.actor ?? [])]);
    const codeOf = (user: string): string => codes.get(user) ?? user;
    const resolve = this.allowance.resolverOf(events);
    const content = <T>(told: readonly Recorded[], restore: () => T | Promise<T>): Promise<T | undefined> =>
      erased ? Promise.resolve(undefined) : this.ifRoom(record, told, restore);

    const [first, end] = [events[0], endOf(record)];
    const section = bareSection(record, isChild, codeOf(first?.event.actor ?? run.userId));
    if (first?.event.type === 'RunStarted') {
      const { data } = first.event;
      await content([first], () => {
        section.given = quotesOf(data.input).map((quote) => ({ ...quote, name: 'Input', note: quote.name }));
        const labels = Object.entries(data.labels ?? {}).map((pair) => pair.join(': '));
        section.facts.push(...factsOf({ Labels: labels.join(', ') }));
      });
    }
    if (end) section.outcome = (await content([end], () => outcomeOf(eventView(end, resolve)))) ?? [];

    const starts = new Map(steps.map((step) => [step.summary.startSeq, step]));
    for (const recorded of events) {
      const step = starts.get(recorded.seq);
      if (step) {
        const entry = await content(step.events, () => this.entry(record, step, resolve));
        section.entries.push(entry ?? this.bare(record, step.summary, codeOf));
      } else if (isHappening(recorded)) {
        const { actor } = recorded.event;
        const view = await content([recorded], () => eventView(recorded, resolve));
        const entry = happeningEntry(run.id, recorded, actor && codeOf(actor), view?.data);
        // A retry is recorded within the step that it takes up again, and reads better before it.
        const resumed = recorded.event.type === 'RunRetried' ? String(recorded.event.facts.failedStep) : undefined;
        const place = resumed === undefined ? -1 : section.entries.findLastIndex(({ number }) => number === resumed);
        section.entries.splice(place < 0 ? section.entries.length : place, 0, entry);
        this.decisions.push({ ...this.linkTo(record, entry), gist: entry.gist, why: entry.why });
      }
    }
    return section;
  }

  private async ifRoom<T>(
    record: RunRecord,
    told: readonly Recorded[],
    restore: () => T | Promise<T>,
  ): Promise<T | undefined> {
    try {
      this.allowance.spend(told.reduce((sum, { seq }) => sum + EVENT_LENGTH + (record.events[seq - 1]?.size ?? 0), 0));
      return await restore();
    } catch (error) {
      if (this.allowance.isSpent) return undefined;
      throw error;
    }
  }

  private async entry(record: RunRecord, step: StepRecord, resolve: Resolve): Promise<Entry> {
    const { run, events } = record;
    const told = tellStep(step, events, resolve);
    const turns = await this.sources.addHistory(told, this.allowance).catch((error: unknown) => {
      if (!(error instanceof RunledgerError) || error.code !== 'tampered') throw error;
      this.faults.add(`${error.message}. The requests below lack that history.`);
      return [];
    });
    for (const turn of turns) this.shown.push(turn);
    const entry = { ...stepEntry(run.id, told.detail), pictures: await this.sources.picturesOf(step.events) };
    this.cite(told.detail, entry);
    const [decision, call] = [decisionOf(told.detail), outsideCallOf(told.detail)];
    if (decision) this.decisions.push({ ...this.linkTo(record, entry), ...decision });
    if (call) this.calls.push({ ...this.linkTo(record, entry), ...call });
    return entry;
  }

  /** The headers still say who decided. */
  private bare(record: RunRecord, step: StepSummary, codeOf: (user: string) => string): Entry {
    const entry = bareEntry(record.run.id, step);
    if (step.approverId === null) return entry;
    const gist = `${codeOf(step.approverId)} ${step.transition === null ? 'decided' : `chose “${step.transition}”`}.`;
    this.decisions.push({ ...this.linkTo(record, entry), gist, why: '' });
    return { ...entry, gist };
  }

  private linkTo({ run }: RunRecord, { anchor, title }: Entry): Pick<Entry, 'anchor' | 'title'> {
    const isChild = this.runs.length > 0;
    return { anchor, title: isChild ? `${run.agent ?? run.workflow} › ${title}` : title };
  }

  /** Each version of a document once, where it was first found. */
  private cite({ searches }: StepDetail, { anchor }: Entry): void {
    for (const passage of searches.flatMap(({ passages = [] }) => passages)) {
      const key = JSON.stringify([passage.site, passage.document, passage.version]);
      if (!this.cited.has(key)) this.cited.set(key, { ...citationOf(passage), value: 'See the passage', anchor });
    }
  }
}
