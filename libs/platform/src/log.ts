import { destination, pino, stdTimeFunctions, type Logger } from 'pino';

type Fields = Record<string, unknown>;

/** JSON lines on standard error. */
export class Log {
  private readonly lines: Logger;

  constructor(level: string) {
    const formatters = { level: (label: string) => ({ level: label }) };
    this.lines = pino({ level, formatters, base: null, timestamp: stdTimeFunctions.isoTime }, destination(2));
  }

  info(message: string, fields: Fields = {}): void {
    this.lines.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.lines.warn(fields, message);
  }

  /** Logs the stack alone: a driver's error object also carries the query's parameters, which are users' content. */
  error(message: string, error: unknown, fields: Fields = {}): void {
    this.lines.error({ ...fields, error: error instanceof Error ? error.stack : String(error) }, message);
  }
}
