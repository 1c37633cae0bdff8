import { Controller, Get, Header, HttpCode, Param, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { authorise, Code, invalidField, notFound, parseOrRefuse, RunledgerError, type Caller } from '#kernel';
import { Database, Dispatcher, Log, Questions, Settings, Standings } from '#platform';
import { failing, tenantNamed, type Session } from '../../contract/index.js';
import { ownAddress } from '../../infra/browser.js';
import type { SignInRow } from '../../infra/entities.js';
import { OidcClient } from '../../infra/oidc-client.js';
import { Credentials } from '../credentials.js';
import { Cookies, csrfTokenOf } from './cookies.js';
import { failureOf } from './failures.js';
import { SessionHandlers, type Opened } from './sessions.js';
import { noProvider, providerOf } from './sign-in.js';
import { Throttle } from './throttle.js';

/** The address waits in a cookie. */
const LONGEST_RETURN = 1000;

const OfTenant = z.object({ tenant: Code });
const Beginning = OfTenant.extend({ returnTo: z.string().default('/') });

interface Options {
  provider: { signInUrl: string; issuer: string; audience: string } | null;
}

/** What comes before a credential, or sets a cookie, and so cannot be an operation. */
@Controller('auth')
export class SignInController {
  constructor(
    private readonly db: Database,
    private readonly dispatcher: Dispatcher,
    private readonly questions: Questions,
    private readonly standings: Standings,
    private readonly settings: Settings,
    private readonly oidc: OidcClient,
    private readonly credentials: Credentials,
    private readonly sessions: SessionHandlers,
    private readonly cookies: Cookies,
    private readonly throttle: Throttle,
    private readonly log: Log,
  ) {}

  @Get('options')
  @Header('cache-control', 'no-store')
  async options(@Req() request: FastifyRequest): Promise<Options> {
    this.requireApi(request);
    const { tenant } = parseOrRefuse(OfTenant, request.query);
    const provider = await this.providerFor(tenant);
    const signInUrl = `${this.settings.publicUrl}/auth/sign-in?tenant=${encodeURIComponent(tenant)}`;
    return {
      provider: provider && {
        signInUrl,
        issuer: provider.fields.issuer,
        audience: this.oidc.audience(provider.tenant),
      },
    };
  }

  @Get('sign-in')
  async begin(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    this.requireApi(request);
    await this.navigating(request, reply, async (attempt) => {
      const asked = parseOrRefuse(Beginning, request.query);
      const returnTo = ownAddress(asked.returnTo, this.settings.publicUrl);
      if (!returnTo || returnTo.length > LONGEST_RETURN)
        throw invalidField(
          'returnTo',
          `must be a path of this installation, such as /runs, within ${LONGEST_RETURN} characters`,
        );
      attempt.returnTo = returnTo;
      const provider = await this.providerFor(asked.tenant);
      if (!provider) throw noProvider();
      await this.standings.admit(provider.tenant, false);
      // Or a link could move someone, unnoticed, into a stranger's tenant, whose provider asks them nothing.
      const present = await this.sessionOf(request);
      if (present && present.tenant !== provider.tenant && request.headers['sec-fetch-site'] !== 'same-origin')
        throw failing(
          'other-tenant',
          new RunledgerError('conflict', 'This browser is signed in to another tenant; sign out first'),
        );

      const { url, checks } = await this.oidc.begin(provider);
      reply.header('set-cookie', await this.cookies.beginFlow(request, provider.tenant, { ...checks, returnTo }));
      return url;
    });
  }

  @Get('callback/:tenant')
  async finish(
    @Param('tenant') tenant: string,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    this.requireApi(request);
    const { search, searchParams } = new URL(request.url, this.settings.publicUrl);
    await this.navigating(request, reply, (attempt) =>
      this.throttle.counting(request, async () => {
        const flow = await this.cookies.flowIn(request, tenant, searchParams.get('state') ?? '');
        if (!flow)
          throw failing(
            'expired',
            new RunledgerError(
              'unauthenticated',
              'This browser did not begin this sign-in, or it took too long; begin again',
            ),
          );
        attempt.returnTo = flow.returnTo;
        reply.header('set-cookie', this.cookies.noFlow(flow.state));
        const provider = await providerOf(this.db, tenant);
        if (!provider) throw noProvider();
        await this.standings.admit(tenant, false);
        const claims = await this.oidc.finish(provider, search, flow);
        await this.hand(await this.sessions.openWithClaims(provider, claims), request, reply);
        return flow.returnTo;
      }),
    );
  }

  @Post('session')
  @HttpCode(200)
  async fromKey(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<Session> {
    this.requireApi(request);
    this.cookies.requireOwnPage(request);
    const caller = await this.dispatcher.authenticate(request);
    authorise(caller, 'session:manage');
    if (caller.kind !== 'user' || caller.credential !== 'key' || !caller.key)
      throw new RunledgerError('forbidden', 'Only a key opens a session here');
    const opened = await this.sessions.openWithKey(caller, caller.key);
    await this.hand(opened, request, reply);
    const session = { id: opened.id, expiresAt: opened.expiresAt, csrfToken: csrfTokenOf(opened.secret) };
    return this.sessions.get({ ...caller, credential: 'session', session });
  }

  /** Sends the browser where `step` says. A refusal ends on the console for a person, and as a problem for a program. */
  private async navigating(
    request: FastifyRequest,
    reply: FastifyReply,
    step: (attempt: { returnTo?: string }) => Promise<string>,
  ): Promise<void> {
    const { publicUrl } = this.settings;
    const attempt: { returnTo?: string } = {};
    const next = await step(attempt).catch((error: unknown) => {
      if (!(error instanceof RunledgerError) || !request.headers.accept?.includes('text/html')) throw error;
      const query = new URLSearchParams({ failed: failureOf(error) });
      if (attempt.returnTo?.startsWith(`${publicUrl}/`))
        query.set('returnTo', attempt.returnTo.slice(publicUrl.length));
      this.log.info('A sign-in failed', { cause: query.get('failed'), detail: error.message });
      return `${publicUrl}/sign-in?${query.toString()}`;
    });
    await reply.header('cache-control', 'no-store').redirect(next, 303);
  }

  /** The session that the browser had ends, as it could no longer sign out of it. */
  private async hand({ secret, expiresAt }: Opened, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const former = await this.sessionOf(request);
    if (former) await this.sessions.end(former);
    reply.header('cache-control', 'no-store').header('set-cookie', this.cookies.session(secret, expiresAt));
  }

  private async sessionOf(request: FastifyRequest): Promise<Caller | undefined> {
    const secret = this.cookies.sessionIn(request);
    return secret ? this.credentials.sessionOf(secret) : undefined;
  }

  /** An unknown tenant looks like one with no provider. */
  private async providerFor(code: string): Promise<SignInRow | null> {
    try {
      return await providerOf(this.db, (await this.questions.ask(tenantNamed, code)).id);
    } catch (error) {
      if (error instanceof RunledgerError && error.code === 'not-found') return null;
      throw error;
    }
  }

  private requireApi({ method, url }: FastifyRequest): void {
    if (!this.settings.hasRole('api')) throw notFound('route', `${method} ${url}`);
  }
}
