import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { stackOf } from './monitoring/stack.js';
import { activeSpan } from './monitoring/tracing.js';

type Fields = Record<string, unknown>;

/** JSON lines on standard error. */
export class Log {
  private readonly lines: Logger;
  /** Whether `debug` writes, for callers whose fields take work. */
  readonly debugs: boolean;

  constructor(level: string) {
    const formatters = { level: (label: string) => ({ level: label }) };
    const mixin = (): Fields => ({ trace: activeSpan()?.traceId });
    this.lines = pino({ level, formatters, mixin, base: null, timestamp: stdTimeFunctions.isoTime }, destination(2));
    this.debugs = this.lines.isLevelEnabled('debug');
  }

  debug(message: string, fields: Fields = {}): void {
    this.lines.debug(fields, message);
  }

  info(message: string, fields: Fields = {}): void {
    this.lines.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.lines.warn(fields, message);
  }

  /** Logs the stack alone: a driver's error object also carries the query's parameters, which are users' content. */
  error(message: string, error: unknown, fields: Fields = {}): void {
    this.lines.error({ ...fields, error: stackOf(error) }, message);
  }
}
