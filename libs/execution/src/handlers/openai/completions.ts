import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Caller } from '#kernel';
import { Dispatcher, whenGone } from '#platform';
import { answerText, GrowingAnswer, type Run } from '../../contract/index.js';
import { RunCommands } from '../runs/run-commands.js';
import { RunEvents } from '../runs/run-events.js';
import { ChunkStream } from './chunk-stream.js';
import { historyOf, inputOf, type CompletionRequest } from './completion-request.js';
import { fromProblem, fromRun, OpenAiError } from './errors.js';

export const secondsOf = (time: string): number => Math.floor(Date.parse(time) / 1000);

const headOf = ({ id, createdAt, workflow }: Run): object => ({
  id: `chatcmpl-${id}`,
  created: secondsOf(createdAt),
  model: workflow,
});

/** Left out where no server reported a count. */
function usageOf({ usage: { inputTokens, outputTokens } }: Run): object | undefined {
  if (inputTokens === null && outputTokens === null) return undefined;
  const [prompt, completion] = [inputTokens ?? 0, outputTokens ?? 0];
  return { prompt_tokens: prompt, completion_tokens: completion, total_tokens: prompt + completion };
}

/** A chat completion is one ordinary run of an agent. */
@Injectable()
export class Completions {
  constructor(
    private readonly commands: RunCommands,
    private readonly events: RunEvents,
    private readonly dispatcher: Dispatcher,
  ) {}

  async answer(
    caller: Caller,
    request: CompletionRequest,
    siteToken: string | undefined,
    reply: FastifyReply,
  ): Promise<void> {
    const { tenant, user } = caller;
    const gone = whenGone(reply).signal;
    const started = await this.commands.startOnce(
      {
        tenant,
        user,
        kind: 'agent',
        code: request.model,
        inputFor: (agent) => inputOf(request, agent),
        history: historyOf(request),
        labels: undefined,
        siteToken,
        cause: caller.cause,
      },
      { seconds: 0 },
      gone,
    );
    reply.header('runledger-run', started.id);
    if (request.stream) return this.stream(caller, started, request, reply, gone);

    const run = await this.completed(caller, started, gone);
    const message = { role: 'assistant', content: answerText(run.output), refusal: null };
    const choices = [{ index: 0, message, logprobs: null, finish_reason: 'stop' }];
    await reply.send({ ...headOf(run), object: 'chat.completion', choices, usage: usageOf(run), sources: run.sources });
  }

  private async completed(caller: Caller, started: Run, gone: AbortSignal): Promise<Run> {
    const run = started.endedAt
      ? started
      : await this.commands.waitFor(caller.tenant, started.id, { seconds: Infinity }, gone);
    if (run.status === 'completed') return run;
    if (gone.aborted && !run.endedAt && run.status !== 'waiting') await this.commands.requestCancel(caller, run.id);
    throw fromRun(run);
  }

  private async stream(
    caller: Caller,
    started: Run,
    request: CompletionRequest,
    reply: FastifyReply,
    gone: AbortSignal,
  ): Promise<void> {
    const chunks = new ChunkStream(reply, headOf(started));
    const answer = new GrowingAnswer();
    const over = new AbortController();
    const passing = (async () => {
      for await (const { delta } of this.events.stream(caller.tenant, started.id, started.seq, true, over.signal))
        if (delta?.answer && !over.signal.aborted) await chunks.text(answer.add(delta), over.signal);
      // Tokens may be lost: whatever they lack is sent from the committed answer.
    })().catch(() => undefined);
    try {
      const run = await this.completed(caller, started, gone).finally(() => over.abort());
      const rest = answer.rest(answerText(run.output));
      if (rest === undefined) {
        const message = `The model broke off and then answered differently, so discard the text so far. The answer is at /v1/runs/${run.id}`;
        throw new OpenAiError(502, 'answer-changed', message);
      }
      const last = { usage: usageOf(run) ?? null, sources: run.sources };
      chunks.finish(rest, request.stream_options?.include_usage ? last : undefined);
    } catch (error) {
      if (!chunks.begun) throw error;
      chunks.fail((error instanceof OpenAiError ? error : fromProblem(this.dispatcher.problemOf(error))).body);
    } finally {
      chunks.close();
      await passing;
    }
  }
}
