import { Catch, HttpException, NotFoundException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { notFound, RunledgerError } from '#kernel';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { visitOf } from '../monitoring/visit.js';
import { sendProblem } from './problems.js';

/** Answers for what Nest itself routes: the few controllers, and unknown paths. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly dispatcher: Dispatcher) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const http = host.switchToHttp();
    const { method, url, headers } = http.getRequest<FastifyRequest>();
    let cause = error;
    if (error instanceof NotFoundException) cause = notFound('route', `${method} ${url}`);
    else if (error instanceof HttpException) cause = new RunledgerError('malformed', error.message);
    void sendProblem(http.getResponse<FastifyReply>(), this.dispatcher.problemOf(cause, visitOf(headers)));
  }
}
