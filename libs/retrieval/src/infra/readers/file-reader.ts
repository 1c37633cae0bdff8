import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LIMITS } from '#kernel';
import { ReaderPool } from './reader-pool.js';
import { unreadable, type How, type Reading } from './reading.js';

/** Turns a file's bytes into a document's text. A file that cannot be read is a RunledgerError with one finding. */
@Injectable()
export class FileReader implements OnApplicationShutdown {
  private readonly pool = new ReaderPool({
    size: 2,
    seconds: LIMITS.readerSeconds,
    bytes: LIMITS.readerBytes,
    idleSeconds: 30,
  });

  async read(bytes: Uint8Array, { format, charset }: How): Promise<Reading> {
    if (bytes.length > LIMITS.fileBytes)
      throw unreadable('too-large', `The file is larger than ${LIMITS.fileBytes} bytes`);
    return this.pool.read({ bytes, format, charset });
  }

  onApplicationShutdown(): void {
    this.pool.close();
  }
}
