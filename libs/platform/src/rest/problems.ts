import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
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

function faultOf(code: string | undefined): RunledgerError {
  if (code === 'HPE_HEADER_OVERFLOW')
    return new RunledgerError('headers-too-large', `The URL and headers are larger than ${LIMITS.headerBytes} bytes`);
  return code === 'ERR_HTTP_REQUEST_TIMEOUT'
    ? new RunledgerError('request-timeout', 'The request did not arrive in time')
    : new RunledgerError('malformed', 'The request is not valid HTTP');
}

/** For what Node refuses before there is a request to reply to. */
export function refuseConnection(error: { code?: string }, socket: Socket): void {
  const problem = faultOf(error.code).toProblem();
  const body = JSON.stringify(problem);
  const head = `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status] ?? ''}\r\ncontent-type: application/problem+json`;
  if (socket.writable) socket.write(`${head}\r\ncontent-length: ${body.length}\r\nconnection: close\r\n\r\n${body}`);
  socket.destroy();
}
