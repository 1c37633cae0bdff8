// How a connection reaches its target: straight or through a proxy. undici's own proxy agents have no place for a guard.
import { once } from 'node:events';
import { Agent as NodeAgent, request, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { Agent, buildConnector, fetch as undiciFetch, type Dispatcher } from 'undici';
import { isObject } from '#kernel';
import type { NetworkSettings, ProxyServer } from '../settings/network.js';
import { withoutBrackets } from './address-guard.js';
import type { Guard } from './guard.js';
import { authorityOf, proxyChoice, targetOf, type ProxyChoice, type Target } from './proxy-choice.js';

const TUNNEL_MS = 30_000;
const LOGIN_REFUSED = 'the proxy wants a login, or refuses the one that it was given (status 407)';

const opened = (connect: buildConnector.connector, options: buildConnector.Options): Promise<Socket> =>
  new Promise((resolve, reject) => connect(options, (error, socket) => (error ? reject(error) : resolve(socket))));

const loginOf = ({ authorization }: ProxyServer): Record<string, string> =>
  authorization ? { 'proxy-authorization': authorization } : {};

/** Tenants read this, so it leaves out the proxy's address. */
function unreachable(error: unknown): never {
  throw new Error(`the proxy cannot be reached or broke off (${String(isObject(error) && error.code)})`);
}

async function tunnel(socket: Socket, proxy: ProxyServer, authority: string, advice: string): Promise<Socket> {
  const headers = { host: authority, connection: 'keep-alive', ...loginOf(proxy) };
  const asking = request({ method: 'CONNECT', path: authority, headers, createConnection: () => socket }).end();
  const timer = setTimeout(() => asking.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })), TUNNEL_MS).unref();
  const answered = once(asking, 'connect').finally(() => clearTimeout(timer));
  const [{ statusCode = 0 }] = (await answered.catch(unreachable)) as [IncomingMessage];
  if (statusCode >= 200 && statusCode < 300) return socket;
  socket.destroy();
  throw new Error(
    statusCode === 407 ? LOGIN_REFUSED : `the proxy refuses a tunnel to ${authority} (status ${statusCode})${advice}`,
  );
}

/** Turns a plain request into one to a proxy. A refusal of the login is not passed on, as its page may quote that. */
function forwarding(proxyFor: (origin: URL) => ProxyServer | undefined): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    const url = new URL(options.origin ?? '');
    const proxy = proxyFor(url);
    if (!proxy) return dispatch(options, handler);
    const headers = { ...(options.headers as Record<string, string>), ...loginOf(proxy) };
    return dispatch(
      { ...options, path: url.origin + options.path, headers },
      {
        onRequestStart: (controller, context: unknown) => handler.onRequestStart?.(controller, context),
        onResponseStart(controller, status, ...rest) {
          if (status === 407) controller.abort(new Error(LOGIN_REFUSED));
          else handler.onResponseStart?.(controller, status, ...rest);
        },
        onResponseData: (...args) => handler.onResponseData?.(...args),
        onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
        onResponseError: (...args) => handler.onResponseError?.(...args),
      },
    );
  };
}

/** For libraries that take a `fetch`. Node's own comes with another release of undici. */
export function fetchThrough(dispatcher: Dispatcher): typeof fetch {
  const send: typeof undiciFetch = (address, init) => undiciFetch(address, { ...init, dispatcher });
  return send as unknown as typeof fetch;
}

export class Routes {
  private readonly proxyOf: ProxyChoice | undefined;
  private readonly tls: { secureContext?: SecureContext };
  private readonly connect: buildConnector.connector;

  constructor(settings: NetworkSettings) {
    const ca = settings.NODE_EXTRA_CA_CERTS;
    this.proxyOf = proxyChoice(settings);
    this.tls = ca ? { secureContext: createSecureContext({ ca }) } : {};
    this.connect = buildConnector(this.tls);
  }

  /** With no guard, it is for addresses that the operator chose. Its user bounds the time. */
  dispatcher(guard?: Guard, maxResponseSize?: number): Dispatcher {
    const connect: buildConnector.connector = (options, callback) => {
      this.open(options, guard).then(
        (socket) => callback(null, socket),
        (error: unknown) => callback(error as Error, null),
      );
    };
    const agent = new Agent({ connect, maxResponseSize, headersTimeout: 0, bodyTimeout: 0 });
    const { proxyOf } = this;
    if (!proxyOf) return agent;
    return agent.compose(forwarding((url) => (isForwarded(targetOf(url), guard) ? proxyOf(targetOf(url)) : undefined)));
  }

  /** For a library that takes only Node's own agent, and calls an address that the operator chose. Through a proxy it always tunnels. */
  nodeAgent(protocol: string): NodeAgent {
    const agent = Object.assign(new NodeAgent({ keepAlive: true }), {
      protocol,
      defaultPort: protocol === 'https:' ? 443 : 80,
    });
    agent.createConnection = ({ host, port }, done) => {
      const hostname = host ?? '';
      this.open({ protocol, hostname, host: hostname, port: String(port) }, undefined, true).then(
        (socket) => done?.(null, socket),
        (error: unknown) => done?.(error as Error, undefined as never),
      );
      return undefined;
    };
    return agent;
  }

  /** A connection serves one origin, also when it is one to the proxy, so no request gets past the guard on another's. */
  private async open(options: buildConnector.Options, guard: Guard | undefined, tunnels = false): Promise<Socket> {
    const target = targetOf(options);
    const proxy = this.proxyOf?.(target);
    if (!proxy) {
      if (!guard) return opened(this.connect, options);
      const passed = await guard.direct(target);
      return opened(
        buildConnector({ ...this.tls, autoSelectFamily: true, lookup: (_name, _how, done) => done(null, passed) }),
        options,
      );
    }

    const host = guard ? await guard.proxied(target) : target.host;
    const { protocol, hostname, host: name, port } = new URL(proxy.origin);
    const toProxy = { protocol, hostname: withoutBrackets(hostname), host: name, port };
    const socket = await opened(this.connect, toProxy).catch(unreachable);
    if (!tunnels && isForwarded(target, guard)) return socket;
    const advice = target.secure || tunnels ? '' : '; use https, or have the operator set RUNLEDGER_PROXY_RESOLVES';
    await tunnel(socket, proxy, authorityOf(host, target.port), advice);
    return target.secure ? opened(this.connect, { ...options, httpSocket: socket }) : socket;
  }
}

/** Many proxies open tunnels to port 443 only, so plain HTTP takes one only where its address must be pinned. */
function isForwarded(target: Target, guard: Guard | undefined): boolean {
  return !target.secure && !guard?.pins(target);
}
