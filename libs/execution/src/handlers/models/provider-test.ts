import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { notFound, type Caller, type InputOf, type OutputOf } from '#kernel';
import { Handles } from '#platform';
import { testModelProvider, type ProviderCheck } from '../../contract/index.js';
import type { ModelReply, ModelRequest } from '../../domain/events.js';
import { NodeFailure } from '../../domain/failure.js';
import { callModel } from '../../infra/models/model-call.js';
import { ModelServers } from '../../infra/models/model-servers.js';

const TRIES = 4;
const CITY = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const asking = (content: string): ModelRequest<string> => ({ messages: [{ role: 'user', content }] });

const PROBES: [ProviderCheck['name'], ModelRequest<string>, (reply: ModelReply) => string | undefined][] = [
  ['reply', asking('Say "ready", and nothing else.'), ({ text }) => (text ? undefined : 'The reply is empty')],
  [
    'tools',
    {
      ...asking('Call the tool to get the weather in Paris.'),
      tools: [{ name: 'weather', description: 'Gives the weather in a city.', parameters: CITY }],
    },
    ({ toolCalls }) => (toolCalls?.[0]?.name === 'weather' ? undefined : 'The model did not call the tool'),
  ],
  [
    'structure',
    { ...asking(`Give the capital of France as JSON that fits this schema: ${JSON.stringify(CITY)}`), schema: CITY },
    ({ misfit }) => misfit && `The reply does not fit the schema: ${misfit}`,
  ],
];

type Result = OutputOf<typeof testModelProvider>;

@Injectable()
export class ProviderTest {
  constructor(private readonly servers: ModelServers) {}

  @Handles(testModelProvider)
  async test({ tenant }: Caller, input: InputOf<typeof testModelProvider>, signal: AbortSignal): Promise<Result> {
    try {
      return await this.probe(tenant, input, signal);
    } catch (error) {
      if (!(error instanceof NodeFailure)) throw error;
      return { ok: false, checks: [{ name: 'reply', ok: false, code: error.code, message: error.message }] };
    }
  }

  private async probe(
    tenant: string,
    { code, model }: InputOf<typeof testModelProvider>,
    signal: AbortSignal,
  ): Promise<Result> {
    const server = await this.servers.provider({ tenant }, code);
    if (!server) throw notFound('model provider', code);
    const checks: ProviderCheck[] = [];
    for (const [name, request, flawOf] of PROBES) {
      for (let tries = 1; !signal.aborted; tries++) {
        const sending = { tenant, idempotencyKey: randomUUID(), signal, maySend: () => true };
        const { type, data } = await callModel(server, model, request, sending);
        // It refused something that a run would go without.
        if (type === 'AttemptFailed' && data.retryable && data.retryAfterMs === 0 && tries < TRIES) continue;
        const message = type === 'AttemptFailed' ? data.message : flawOf(data);
        checks.push({ name, ok: !message, code: type === 'AttemptFailed' ? data.code : undefined, message });
        break;
      }
      if (!checks[0]?.ok) return { ok: false, checks };
    }
    return { ok: true, checks };
  }
}
