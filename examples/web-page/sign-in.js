/* global location, history */
// The code flow with PKCE, straight with the tenant's provider. It ends with an access token for Runledger.
import { CLIENT_ID, RUNLEDGER_URL, SCOPE, TENANT } from './config.js';

const here = location.origin + location.pathname;

const base64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
const random = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

export async function call(url, init) {
  const response = await fetch(url, init).catch(() => {
    throw new Error(`${new URL(url).origin} cannot be reached, or does not allow the origin ${location.origin}`);
  });
  if (response.ok) return response;
  const { detail, error, error_description } = await response.json().catch(() => ({}));
  const message = detail ?? error_description ?? error?.message ?? `${url} answered with status ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status });
}

async function discover() {
  const { provider } = await (await call(`${RUNLEDGER_URL}/auth/options?tenant=${encodeURIComponent(TENANT)}`)).json();
  if (!provider) throw new Error(`The tenant "${TENANT}" has no sign-in provider`);
  const endpoints = await (await call(`${provider.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`)).json();
  return { endpoints, client: { client_id: CLIENT_ID, redirect_uri: here, resource: provider.audience } };
}

export async function beginSignIn() {
  const { endpoints, client } = await discover();
  const [state, verifier] = [random(), random()];
  sessionStorage.setItem('sign-in', JSON.stringify({ state, verifier }));
  const challenge = base64url(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier)));
  const query = {
    ...client,
    response_type: 'code',
    scope: SCOPE,
    state,
    code_challenge: challenge,
    code_challenge_method: 'S256',
  };
  const url = new URL(endpoints.authorization_endpoint);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  location.assign(url);
}

/** Gives the token if the browser has just come back from the provider. */
export async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has('state')) return undefined;
  const { state, verifier } = JSON.parse(sessionStorage.getItem('sign-in') ?? '{}');
  sessionStorage.removeItem('sign-in');
  history.replaceState(null, '', here);
  if (answer.get('state') !== state) throw new Error('This tab did not begin that sign-in');
  if (answer.has('error')) throw new Error(answer.get('error_description') ?? answer.get('error'));

  const { endpoints, client } = await discover();
  const body = new URLSearchParams({
    ...client,
    grant_type: 'authorization_code',
    code: answer.get('code'),
    code_verifier: verifier,
  });
  return (await (await call(endpoints.token_endpoint, { method: 'POST', body })).json()).access_token;
}
