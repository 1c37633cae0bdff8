import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { notFound, RunledgerError, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Database, Handles } from '#platform';
import { getImage } from '../../contract/index.js';
import { contentOf, digestOf, findPicture } from '../../infra/models/image-store.js';
import { RunReader } from '../runs/run-reader.js';

@Injectable()
export class Images {
  constructor(
    private readonly db: Database,
    private readonly reader: RunReader,
  ) {}

  @Handles(getImage)
  async get(caller: Caller, { id }: InputOf<typeof getImage>): Promise<OutputOf<typeof getImage>> {
    const found = await this.db.inTenant(caller, async (tx) => {
      const picture = isUuid(id) ? await findPicture(tx, id) : undefined;
      if (!picture || (await this.reader.readable(tx, caller, [picture.run], getImage.name)).length === 0) return;
      return { ...picture, content: await contentOf(tx, id) };
    });
    // What the ledger says of it counts, and not the row.
    const image = found && (await this.reader.view(caller.tenant, found.run)).images.find((own) => own.id === found.id);
    if (!image || !found.content) throw notFound('image', id);
    if (digestOf(found.content) !== image.sha256)
      throw new RunledgerError('tampered', "The picture is not the one that the run's ledger names");
    return { ...image, run: found.run, base64: found.content.toString('base64') };
  }
}
