import { z } from 'zod';

/** Every error code that a client can meet, with its HTTP status. GraphQL reports the same pair. */
export const STATUS_OF = {
  malformed: 400,
  unauthenticated: 401,
  forbidden: 403,
  suspended: 403,
  'not-found': 404,
  'request-timeout': 408,
  conflict: 409,
  'version-mismatch': 409,
  tampered: 409,
  held: 409,
  erased: 409,
  'too-large': 413,
  invalid: 422,
  'depth-limit': 422,
  'tree-limit': 422,
  'over-limit': 429,
  'headers-too-large': 431,
  internal: 500,
  'bad-gateway': 502,
  unavailable: 503,
  'gateway-timeout': 504,
} as const;

export type ErrorCode = keyof typeof STATUS_OF;

export const Finding = z
  .object({
    code: z.string(),
    message: z.string(),
    node: z.string().optional(),
    field: z.string().optional(),
    line: z.int().optional().describe('In an XML file that is checked, or refused as it is read'),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof Finding>;

export const Problem = z
  .object({
    status: z.int(),
    code: z.string(),
    detail: z.string(),
    errors: z.array(Finding).optional(),
    limit: z.string().optional().describe('The name of the limit or quota that was met'),
    retryAfter: z.int().optional().describe('Of a 429: seconds, as in the header Retry-After'),
  })
  .meta({ id: 'Problem' });
export type Problem = z.infer<typeof Problem>;

/** An error whose message is meant for the person who caused it. */
export class RunledgerError extends Error {
  limit?: string;
  retryAfter?: number;

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly findings?: Finding[],
  ) {
    super(message);
  }

  toProblem(): Problem {
    const { code, message: detail, findings: errors, limit, retryAfter } = this;
    return { status: STATUS_OF[code], code, detail, errors, limit, retryAfter };
  }
}

export function notFound(kind: string, name: string): RunledgerError {
  return new RunledgerError('not-found', `There is no ${kind} "${name}"`);
}

const FINDINGS_IN_DETAIL = 3;

export function invalid(findings: Finding[]): RunledgerError {
  const shown = findings.slice(0, FINDINGS_IN_DETAIL).map((finding) => finding.message);
  if (findings.length > shown.length) shown.push(`and ${findings.length - shown.length} more`);
  return new RunledgerError('invalid', shown.join('; '), findings);
}

/** For what a schema cannot check, worded as if it had. */
export function invalidField(field: string, fault: string): RunledgerError {
  return invalid([{ code: 'invalid-field', message: `${field}: ${fault}`, field }]);
}

export function findingsOf(error: z.ZodError): Finding[] {
  return error.issues.flatMap((issue) => {
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => {
        const field = z.core.toDotPath([...issue.path, key]);
        return { code: 'unknown-field', message: `${field}: there is no such field`, field };
      });
    }
    const field = z.core.toDotPath(issue.path);
    return { code: 'invalid-field', message: field ? `${field}: ${issue.message}` : issue.message, field };
  });
}

export function parseOrRefuse<S extends z.ZodType>(schema: S, value: unknown): z.output<S> {
  const result = schema.safeParse(value);
  if (!result.success) throw invalid(findingsOf(result.error));
  return result.data;
}

export function messageOf(error: unknown): string {
  // Node reports a failed connection to a name with several addresses as an AggregateError without a message.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
