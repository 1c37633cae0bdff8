import { TextDecoder } from 'node:util';
import { Injectable } from '@nestjs/common';
import { callToken, currentUser, excerpt, redacted, reveals, SiteTokenError } from '#contract/identity';
import { mayPass } from '#kernel';
import { OutboundClient, OutboundError, Questions, type OutboundResponse } from '#platform';
import { failed } from '../../domain/effects.js';
import type { HttpCall, Outcome } from '../../domain/events.js';
import { SiteTokens } from '../site-tokens.js';
import type { Attempt } from './attempt.js';
import { secretFor } from './credential.js';
import { retryAfterMs } from './refusals.js';

const UTF_8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** Servers name charsets that are none, such as utf8mb4 or binary. They mean UTF-8, as does one that names nothing. */
function decoderFor(contentType: unknown): TextDecoder {
  const charset = /charset="?([\w.:-]+)/i.exec(String(contentType))?.[1] ?? 'utf-8';
  if (charset.toLowerCase() === 'utf-8') return UTF_8;
  try {
    return new TextDecoder(charset, { ignoreBOM: true });
  } catch {
    return UTF_8;
  }
}

function outcomeOf(response: OutboundResponse, origin: string, secrets: string[]): Outcome {
  const { status, headers } = response;
  const packed = response.body.length > 0 && /gzip|deflate|br|zstd|compress/i.test(String(headers['content-encoding']));
  const body = packed ? '' : redacted(decoderFor(headers['content-type']).decode(response.body), secrets);
  if (packed && status < 300)
    return failed('unreadable-response', `${origin} compressed its answer, though it was asked not to`);
  if (status >= 200 && status < 300) return { type: 'HttpResponded', facts: { status }, data: { body } };
  const message = `${origin} answered with status ${status}${body.trim() && `: ${excerpt(body)}`}`;
  return failed(
    'http-status',
    message,
    mayPass(status),
    retryAfterMs((name) => headers[name]),
  );
}

@Injectable()
export class HttpCaller {
  constructor(
    private readonly questions: Questions,
    private readonly outbound: OutboundClient,
    private readonly siteTokens: SiteTokens,
  ) {}

  async call(call: HttpCall<string>, attempt: Attempt): Promise<Outcome> {
    const { state, idempotencyKey, signal, maySend } = attempt;
    const url = URL.parse(call.url);
    if (!url) return failed('invalid-url', `${excerpt(call.url)} is not a valid URL`);
    if (url.username || url.password)
      return failed('invalid-url', 'Its URL holds a login; store that as a secret and name it in `credential`');

    const { secret, refusal } = await secretFor(this.questions, attempt, call.credential, url);
    if (refusal) return refusal;
    const { site } = state.start.data;
    const asLiferayUser =
      site !== undefined && new URL(site).origin === url.origin && secret?.header.toLowerCase() !== 'authorization';
    const [token, hostRule] = await Promise.all([
      asLiferayUser ? this.siteToken(site, attempt) : this.ownToken(url, attempt),
      this.outbound.hostRuleOf(attempt),
    ]);
    if (!token) return failed('user-deleted', "The run's user has been deleted or disabled");
    const secrets = secret ? [token, secret.value] : [token];
    const credentials = {
      authorization: `Bearer ${token}`,
      ...(secret && { [secret.header.toLowerCase()]: secret.prefix + secret.value }),
    };

    const headers = {
      'idempotency-key': idempotencyKey,
      ...attempt.headers,
      'user-agent': 'Runledger',
      'accept-encoding': 'identity',
    };
    const request = {
      url,
      method: call.method,
      headers: call.body ? { ...headers, 'content-type': 'application/json' } : headers,
      credentials,
      body: call.body || undefined,
      timeoutMs: call.timeout,
      signal,
      maySend,
      hostRule,
      objection: (next: URL) =>
        next.origin !== url.origin && reveals(next, secrets)
          ? 'that would take a credential to another origin'
          : undefined,
    };
    try {
      const response = await this.outbound.request(request);
      if (asLiferayUser && response.status === 401 && response.url.origin === url.origin)
        throw SiteTokenError.refused(site, response.status);
      return outcomeOf(response, url.origin, secrets);
    } catch (error) {
      if (!(error instanceof OutboundError)) throw error;
      return failed(
        error.code,
        redacted(error.message, secrets),
        error.code === 'timeout' || error.code === 'connection-failed',
      );
    }
  }

  /** Undefined once the user is deleted. */
  private ownToken(url: URL, { tenant, stamp, state }: Attempt): Promise<string | undefined> {
    const { actor: user, facts } = state.start;
    return this.questions.ask(callToken, { tenant, stamp, user, audience: url.origin, agent: facts.agent ?? null });
  }

  /** Undefined once the user is deleted. */
  private async siteToken(site: string, attempt: Attempt): Promise<string | undefined> {
    const [token, user] = await Promise.all([
      this.siteTokens.of(attempt),
      this.questions.ask(currentUser, { tenant: attempt.tenant, id: attempt.state.start.actor }),
    ]);
    if (!token) throw SiteTokenError.missing(site);
    return user && token;
  }
}
