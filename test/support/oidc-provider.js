// A real OpenID provider on loopback. It is ESM, so specs run it as a process, and steer it through POST /steer.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const server = createServer();
await once(server.listen(0, '127.0.0.1'), 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;

const jwk = (kid, ...kind) => ({ ...generateKeyPairSync(...kind).privateKey.export({ format: 'jwk' }), kid });
const keys = [jwk('rsa', 'rsa', { modulusLength: 2048 }), jwk('ec', 'ec', { namedCurve: 'P-256' })];
const state = { clients: [], accounts: {}, tokenAlgorithm: 'RS256' };

/** Its pages import a font from another site, which a browser must not ask for. */
async function withoutFont(context, next) {
  await next();
  if (typeof context.body === 'string') context.body = context.body.replaceAll(/@import url\(.*?\);/g, '');
}

function start() {
  const made = new Provider(issuer, {
    clients: state.clients,
    jwks: { keys },
    cookies: { keys: ['for-tests'] },
    pkce: { required: () => true },
    claims: { profile: ['name', 'preferred_username', 'groups'], email: ['email', 'email_verified'] },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...state.accounts[sub] }) }),
    extraTokenClaims: (_context, token) => state.accounts[token.accountId],
    clientBasedCORS: () => true,
    features: {
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_context, audience) => ({
          audience,
          scope: 'api',
          accessTokenFormat: 'jwt',
          jwt: { sign: { alg: state.tokenAlgorithm } },
        }),
      },
    },
  });
  made.use(withoutFont);
  return made.callback();
}

let provider = start();
server.on('request', async (request, response) => {
  if (request.url !== '/steer') return provider(request, response);
  const { client, accounts, ...rest } = await json(request);
  Object.assign(state, rest, { accounts: { ...state.accounts, ...accounts } });
  if (client) state.clients = [...state.clients, client];
  if (client) provider = start();
  response.end();
});
process.send({ issuer, keys });
process.on('disconnect', () => process.exit());
