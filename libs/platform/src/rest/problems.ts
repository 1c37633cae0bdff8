import type { FastifyReply } from 'fastify';
import { LIMITS, RunledgerError, type Problem } from '#kernel';

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  if (problem.retryAfter) reply.header('retry-after', problem.retryAfter);
  return reply.status(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

/** Fastify's own refusals, as ours. */
export function fromFramework(error: unknown): unknown {
  const status = error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
  if (status === 413) return new RunledgerError('too-large', `The body is larger than ${LIMITS.bodyBytes} bytes`);
  return status < 500 && error instanceof Error ? new RunledgerError('malformed', error.message) : error;
}
