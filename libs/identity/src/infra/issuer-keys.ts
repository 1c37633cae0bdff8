import { Injectable } from '@nestjs/common';
import { createLocalJWKSet, createRemoteJWKSet, customFetch, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { messageOf, RunledgerError } from '#kernel';
import { OutboundClient, OutboundError } from '#platform';
import type { IssuerRow } from './entities.js';

const FETCH_MS = 5000;
const KEEP_MS = 5 * 60 * 1000;
/** Anyone can send a token, so neither an unknown key nor a failure may cause a fetch each time. */
const REFETCH_MS = 10_000;
const RETRY_MS = 1000;
const LARGEST_SET_BYTES = 64 * 1024;

const KeySet = z.object({ keys: z.array(z.looseObject({})) });

export type KeySource = Pick<IssuerRow, 'tenant' | 'code' | 'version' | 'jwksUrl' | 'keys'>;

/** The keys of registered issuers and sign-in providers. Putting an issuer again forgets those that were fetched for it. */
@Injectable()
export class IssuerKeys {
  private readonly sets = new LRUCache<string, JWTVerifyGetKey>({ max: 1000 });
  private readonly failures = new LRUCache<string, RunledgerError>({ max: 1000, ttl: RETRY_MS });

  constructor(private readonly outbound: OutboundClient) {}

  of({ tenant, code, version, jwksUrl, keys }: KeySource): JWTVerifyGetKey {
    const name = JSON.stringify([tenant, version, code, jwksUrl]);
    let set = this.sets.get(name);
    set ??= jwksUrl
      ? createRemoteJWKSet(new URL(jwksUrl), {
          cacheMaxAge: KEEP_MS,
          cooldownDuration: REFETCH_MS,
          [customFetch]: (url) => this.fetch(name, new URL(url)),
        })
      : createLocalJWKSet({ keys: keys ?? [] });
    this.sets.set(name, set);
    return set;
  }

  private async fetch(name: string, url: URL): Promise<Response> {
    const recent = this.failures.get(name);
    if (recent) throw recent;
    try {
      return Response.json(await this.download(url));
    } catch (error) {
      const lasting = error instanceof OutboundError && error.code === 'address-refused';
      const message = `The keys of the token's issuer cannot be fetched: ${messageOf(error)}`;
      const failure = new RunledgerError(lasting ? 'unauthenticated' : 'unavailable', message);
      this.failures.set(name, failure);
      throw failure;
    }
  }

  private async download(url: URL): Promise<z.infer<typeof KeySet>> {
    const { status, body } = await this.outbound.request({
      url,
      method: 'GET',
      headers: { accept: 'application/json', 'user-agent': 'Runledger' },
      credentials: {},
      timeoutMs: FETCH_MS,
      signal: new AbortController().signal,
      redirect: 'manual',
    });
    if (status !== 200) throw new Error(`${url.origin} answered with status ${status}`);
    if (body.length > LARGEST_SET_BYTES) throw new Error(`${url.origin} sent more than ${LARGEST_SET_BYTES} bytes`);
    try {
      return KeySet.parse(JSON.parse(new TextDecoder().decode(body)));
    } catch {
      throw new Error(`${url.origin} sent no JSON Web Key Set`);
    }
  }
}
