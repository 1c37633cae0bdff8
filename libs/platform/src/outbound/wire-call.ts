import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';

/**
 * Asked at the last moment: when the connection stands and the bytes are about to be written. A process can be frozen
 * for any time between deciding on a call and having a connection for it.
 */
export type LastCheck = () => boolean;

/** Takes a response as it comes. To throw is to fail the call. */
export interface ResponseReader {
  head(status: number, headers: IncomingHttpHeaders): void;
  chunk(bytes: Buffer): void;
  /** Once, unless the call was dropped before. */
  end(error?: Error): void;
}

const DROPPED = new Error('The call was dropped');

/** One request and its response. undici's streams and abort signals would cost more than the call itself. */
export class WireCall implements Dispatcher.DispatchHandler {
  private controller: Dispatcher.DispatchController | undefined;
  private over = false;

  constructor(
    private readonly reader: ResponseReader,
    private readonly maySend?: LastCheck,
  ) {}

  /** The reader hears no more. A call that has no connection yet is never sent. */
  drop(): void {
    if (this.over) return;
    this.over = true;
    this.controller?.abort(DROPPED);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.over) controller.abort(DROPPED);
    else if (this.maySend?.() === false) controller.abort(new Error('The call was held back'));
  }

  onResponseStart(_controller: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status >= 200 && !this.over) this.reader.head(status, headers);
  }

  onResponseData(_controller: unknown, bytes: Buffer): void {
    if (!this.over) this.reader.chunk(bytes);
  }

  onResponseEnd(): void {
    this.onResponseError(undefined, undefined);
  }

  onResponseError(_controller: unknown, error: Error | undefined): void {
    if (this.over) return;
    this.over = true;
    this.reader.end(error);
  }
}
