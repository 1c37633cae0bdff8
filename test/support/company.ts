import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { cleanUpLater } from './cleanup.js';
import { scratchFolder } from './store.js';

/** Self-signed, for *.example.test, localhost and 127.0.0.1. Nothing but these tests trusts it. */
export const TLS = {
  cert: `-----BEGIN CERTIFICATE-----
MIIBgzCCASmgAwIBAgIBATAKBggqhkjOPQQDAjAaMRgwFgYDVQQDDA9SdW5sZWRn
ZXIgdGVzdHMwIBcNMjAwMTAxMDAwMDAwWhgPMjEyMDAxMDEwMDAwMDBaMBoxGDAW
BgNVBAMMD1J1bmxlZGdlciB0ZXN0czBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IA
BI+vsVu+HyiOHf6ZDD6q04tHtOfikkIAfVRV3v/aDaBXmou5rk6HULHY8+4O7RD6
p81u9eJtBxmfDMMw0aHiWnWjXjBcMA8GA1UdEwEB/wQFMAMBAf8wKgYDVR0RBCMw
IYIOKi5leGFtcGxlLnRlc3SCCWxvY2FsaG9zdIcEfwAAATAdBgNVHQ4EFgQU4f4/
x7tZ5iNPgt6QhmzG3hWKCqUwCgYIKoZIzj0EAwIDSAAwRQIgY9X9UzRd6AVEI7Ay
oBx7JgY4Bz1kyTwGw/hdPSbosk4CIQDU40OWsrMkyvVtgChe3H2HM4qyPH4aNBVO
tHr6+4KeQA==
-----END CERTIFICATE-----`,
  key: `-----BEGIN PRIVATE KEY-----
MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgNJ32lyJxKLxfXRPf
7iP+dVDhw9yCS1DMkAl6WABqMHahRANCAASPr7Fbvh8ojh3+mQw+qtOLR7Tn4pJC
AH1UVd7/2g2gV5qLua5Oh1Cx2PPuDu0Q+qfNbvXibQcZnwzDMNGh4lp1
-----END PRIVATE KEY-----`,
};

export function caFile(content: string | Buffer = TLS.cert) {
  const path = join(scratchFolder(), 'ca.pem');
  writeFileSync(path, content);
  return path;
}

export const portOf = ({ url }: { url: string }) => Number(new URL(url).port);

async function listening(server: Server) {
  const sockets: Socket[] = [];
  await once(server.on('connection', (socket) => sockets.push(socket)).listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as any).port as number;
}

function joinTo(port: number, near) {
  const far = connect(port, '127.0.0.1').on('error', () => near.destroy());
  near
    .on('error', () => far.destroy())
    .pipe(far)
    .pipe(near);
}

/** Gives the port at which a loopback server speaks TLS. */
export const behindTls = (port: number) => listening(createTlsServer(TLS, (socket) => joinTo(port, socket)));

export const PROXY_PASSWORD = 'p@ss/w0rd';
const LOGIN = `Basic ${Buffer.from(`ann:${PROXY_PASSWORD}`).toString('base64')}`;

/** A proxy with a login. It leads each `host:port` of `known` to a loopback port, and nowhere else. */
export async function startProxy(known: Record<string, number>) {
  const asked: string[] = [];
  const server = createServer((incoming, response) => {
    asked.push(`${incoming.method} ${incoming.url}`);
    const { 'proxy-authorization': login, ...headers } = incoming.headers;
    const url = new URL(incoming.url!);
    const port = known[`${url.hostname}:${url.port || 80}`];
    if (login !== LOGIN || !port) return response.writeHead(login === LOGIN ? 403 : 407).end(`Not with ${login}`);
    const onward = { host: '127.0.0.1', port, method: incoming.method, path: url.pathname + url.search, headers };
    return incoming.pipe(
      request(onward, (reply) => reply.pipe(response.writeHead(reply.statusCode!, reply.headers))).on('error', () =>
        response.destroy(),
      ),
    );
  }).on('connect', ({ url = '', headers }, socket) => {
    asked.push(`CONNECT ${url}`);
    const status = headers['proxy-authorization'] !== LOGIN ? 407 : known[url] ? 200 : 403;
    socket.write(`HTTP/1.1 ${status} So\r\n\r\n`);
    if (status === 200) joinTo(known[url], socket);
    else socket.on('error', () => undefined).end();
  });
  const port = await listening(server);
  return { port, asked, url: `http://ann:${encodeURIComponent(PROXY_PASSWORD)}@127.0.0.1:${port}` };
}
