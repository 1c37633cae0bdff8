import { getSession, listTenants, signOut, type Session } from '#contract/identity';
import { TENANT_PERMISSIONS, type Permission } from '#kernel';
import { call, fetchOk } from './client';
import { useCredentials } from './credentials';
import { queries } from './hooks';
import { ApiError, hasCode } from './problem';
import { addressOf, urlOf } from './request';

/** Only on a tenant's screens, which are drawn once there is a session. */
export function useSession(): Session {
  const session = useCredentials((state) => state.session);
  if (!session) throw new Error('This screen needs a session');
  return session;
}

/** Whether the user may call an operation. The server decides; this only keeps useless controls off the screen. */
export function useMay(): (operation: { permission: Permission }) => boolean {
  const permissions = useCredentials((state) => state.session?.permissions);
  const isOperator = useCredentials((state) => state.operatorKey !== undefined);
  return ({ permission }) =>
    permissions?.includes(permission) ?? (isOperator && !TENANT_PERMISSIONS.includes(permission));
}

function enter(session: Session): void {
  const former = useCredentials.getState().session;
  // Nothing that one user read or typed is left for the next.
  if (former && former.user.id !== session.user.id) {
    location.reload();
    return;
  }
  useCredentials.setState({ session }, true);
  void queries.invalidateQueries();
}

/** Takes up the session whose cookie the browser has, if any. */
export async function resumeSession(): Promise<void> {
  try {
    enter(await call(getSession, {}));
  } catch (error) {
    if (!hasCode(error, 'unauthenticated')) throw error;
  }
}

export async function signInWithKey(key: string): Promise<void> {
  const refused = new ApiError({ status: 401, code: 'unauthenticated', detail: 'This key is not valid, or no longer' });
  // A header holds nothing else.
  if (!/^[ -~]+$/.test(key)) throw refused;
  const headers = { authorization: `Bearer ${key}` };
  try {
    enter((await (await fetchOk(addressOf('/auth/session'), { method: 'POST', headers })).json()) as Session);
  } catch (error) {
    if (hasCode(error, 'unauthenticated')) throw refused;
    if (!hasCode(error, 'forbidden')) throw error;
    await fetchOk(urlOf(listTenants, { limit: 1 }), { headers }).catch(() => Promise.reject(error));
    queries.clear();
    useCredentials.setState({ operatorKey: key }, true);
  }
}

/** The way to the tenant's provider, which sends the browser back to `returnTo`. */
export async function providerSignInUrl(tenant: string, returnTo: string): Promise<string> {
  const options = await fetchOk(addressOf(`/auth/options?${new URLSearchParams({ tenant }).toString()}`));
  const { provider } = (await options.json()) as { provider: { signInUrl: string } | null };
  if (!provider) throw new Error(`"${tenant}" has no single sign-on. Check the spelling, or sign in with a key`);
  return `${provider.signInUrl}&${new URLSearchParams({ returnTo }).toString()}`;
}

export async function endSession(): Promise<void> {
  const { session, ended } = useCredentials.getState();
  const providerUrl = session && !ended ? (await call(signOut, {})).providerUrl : null;
  location.assign(providerUrl ?? addressOf('/'));
}
