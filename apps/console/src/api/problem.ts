import { Problem } from '#kernel';
import { sentence } from '../ui/words';

/** A refusal by the server, or no answer from it. Its message is meant for the user. */
export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export const unreachable = (): ApiError =>
  new ApiError({
    status: 0,
    code: 'unreachable',
    detail: 'Runledger cannot be reached. Check your connection, then try again',
  });

/** A proxy's error page is no problem document. */
export function refusal(status: number, body: unknown): ApiError {
  const detail = `The server answered with status ${status}. Try again in a moment`;
  return new ApiError(Problem.safeParse(body).data ?? { status, code: 'unexpected', detail });
}

export const hasCode = (error: unknown, ...codes: string[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.problem.code);

/** A refusal's findings by field, as a form's `setErrors` takes them. One about a list's entry goes to the list. */
export function fieldErrors(error: unknown): Record<string, string> {
  const findings = error instanceof ApiError ? (error.problem.errors ?? []) : [];
  return Object.fromEntries(
    findings.flatMap(({ field, message }) =>
      field ? [[field.replace(/\[\d+\].*/, ''), sentence(message.replace(`${field}: `, ''))]] : [],
    ),
  );
}
