import { Controller, Get, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { authorise } from '#kernel';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { Metrics } from './metrics.js';

/** Not an operation, since processes without the role `api` serve it too. */
@Controller()
export class MetricsController {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly metrics: Metrics,
  ) {}

  @Get('metrics')
  async scrape(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<string> {
    authorise(await this.dispatcher.authenticate(request), 'installation:manage');
    const text = await this.metrics.scrape();
    reply.type(this.metrics.contentType).header('cache-control', 'no-store');
    return text;
  }
}
