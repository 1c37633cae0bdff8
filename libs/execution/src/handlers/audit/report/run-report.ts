import { Injectable } from '@nestjs/common';
import { LIMITS, type Caller, type Download } from '#kernel';
import { Clock, Database, Handles } from '#platform';
import { getRunReport, type ByRunId } from '../../../contract/index.js';
import type { Recorded } from '../../../domain/rewind/steps.js';
import { contentOf, digestOf } from '../../../infra/models/image-store.js';
import { pictureType } from '../../../infra/models/picture-type.js';
import { RunReader } from '../../runs/run-reader.js';
import { UserCodes } from '../log/user-codes.js';
import { RunRecords } from '../run-records.js';
import { pageOf, POLICY, type Entry } from './page.js';
import { ReportMaker } from './report-maker.js';

function picturesIn({ event }: Recorded): { id: string; bytes: number; sha256: string }[] {
  if (event.type === 'ImageGenerated') return [{ id: event.facts.image, ...event.data }];
  return event.type === 'ModelReplied' ? (event.data.images ?? []) : [];
}

@Injectable()
export class RunReport {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
    private readonly reader: RunReader,
    private readonly records: RunRecords,
    private readonly users: UserCodes,
  ) {}

  @Handles(getRunReport)
  async get(caller: Caller, input: ByRunId): Promise<Download> {
    const { tenant, user } = caller;
    const { id } = await this.reader.require(caller, input.id, getRunReport.name);
    const codes = new Map<string, string | null>();
    const room = { bytes: LIMITS.reportPictureBytes };
    const maker = new ReportMaker({
      read: (run) => this.records.read(tenant, run),
      addHistory: (step, allowance) => this.records.addHistory(tenant, step, allowance),
      codesOf: (users) => this.users.learn(tenant, users, codes).then(() => codes),
      picturesOf: (events) => this.pictures(tenant, events, room),
    });
    const report = await maker.make(id, user.code, new Date(this.clock.now()).toISOString());
    await this.records.recordLook(caller, maker.shown, getRunReport.name);
    return { name: `run-${id}.html`, mediaType: 'text/html', policy: POLICY, pieces: pageOf(report) };
  }

  private async pictures(
    tenant: string,
    events: readonly Recorded[],
    room: { bytes: number },
  ): Promise<Entry['pictures']> {
    const pictures: Entry['pictures'] = [];
    for (const { id, bytes, sha256 } of events.flatMap(picturesIn)) {
      const fits = bytes <= room.bytes;
      const content = fits ? await this.db.inTenant({ tenant }, (tx) => contentOf(tx, id)) : undefined;
      const type = content && digestOf(content) === sha256 ? pictureType(content) : undefined;
      if (content && type) {
        room.bytes -= bytes;
        pictures.push({ source: `data:${type};base64,${content.toString('base64')}`, caption: `Picture ${id}` });
      } else {
        const cause = fits ? 'it is gone, or is not the one that the ledger names' : 'the report has no room for it';
        pictures.push({ source: '', caption: `Picture ${id} is left out: ${cause}. Its SHA-256 is ${sha256}.` });
      }
    }
    return pictures;
  }
}
