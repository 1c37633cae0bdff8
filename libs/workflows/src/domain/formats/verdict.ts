import { LIMITS, RunledgerError, utf8Text, type Finding, type JsonObject } from '#kernel';
import { compile } from '../compile.js';
import { readFile } from './admit.js';

export interface Verdict {
  valid: boolean;
  errors: Finding[];
  warnings: Finding[];
  /** Absent when the file could not be stored even as a draft. */
  definition?: JsonObject;
}

/** Why a file could not be read. Any other error is thrown again. */
export function refusalOf(error: unknown): Finding[] {
  if (!(error instanceof RunledgerError)) throw error;
  return error.findings ?? [{ code: error.code, message: error.message }];
}

/** What publishing a file would say, as far as that needs no tenant. Findings in XML have their lines. */
export function verdictOn(bytes: Uint8Array): Verdict {
  try {
    if (bytes.length > LIMITS.bodyBytes)
      throw new RunledgerError('too-large', `The file is larger than ${LIMITS.bodyBytes} bytes`);
    const { definition, located } = readFile(utf8Text(bytes, 'The file'));
    const { errors, warnings } = compile(definition, undefined);
    return { valid: errors.length === 0, errors: errors.map(located), warnings: warnings.map(located), definition };
  } catch (error) {
    return { valid: false, errors: refusalOf(error), warnings: [] };
  }
}
