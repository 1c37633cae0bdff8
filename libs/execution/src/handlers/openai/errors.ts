import type { FastifyReply } from 'fastify';
import type { Problem } from '#kernel';
import type { Run } from '../../contract/index.js';

/** An error in OpenAI's shape. */
export class OpenAiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
    readonly retryAfter?: number,
  ) {
    super(message);
  }

  get body(): object {
    const { status, message, param, code } = this;
    return { error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param, code } };
  }
}

export function fromProblem({ status, code, detail, errors, retryAfter }: Problem): OpenAiError {
  if (status === 401) return new OpenAiError(status, 'invalid_api_key', detail);
  if (status === 404) return new OpenAiError(status, 'model_not_found', detail, 'model');
  return new OpenAiError(status === 422 ? 400 : status, code, detail, errors?.[0]?.field, retryAfter);
}

/** Why a run gives no answer. */
export function fromRun({ id, status, error }: Run): OpenAiError {
  if (error) return new OpenAiError(502, error.code, `The run ${id} failed. ${error.message}`);
  if (status === 'cancelled') return new OpenAiError(409, 'run-cancelled', `The run ${id} was cancelled`);
  if (status === 'waiting')
    return new OpenAiError(
      409,
      'run-waiting',
      `The run ${id} waits for a person. Its answer will be at /v1/runs/${id}`,
    );
  return new OpenAiError(
    503,
    'unavailable',
    `The server is stopping or the credential has ended, so the run ${id} is cancelled`,
  );
}

export function sendError(reply: FastifyReply, error: OpenAiError): FastifyReply {
  if (error.status === 401) reply.header('www-authenticate', 'Bearer');
  // No run was started, so a repeat does no harm.
  if (error.retryAfter) return reply.status(error.status).header('retry-after', error.retryAfter).send(error.body);
  // Stock clients repeat a request after a 409 or a 5xx, and each repeat would be another run.
  return reply.status(error.status).header('x-should-retry', 'false').send(error.body);
}
