import { create } from 'zustand';
import type { Session } from '#contract/identity';

interface Credentials {
  session?: Session;
  /** The operator has no session. Their key is kept in memory only, so a reload asks for it again. */
  operatorKey?: string;
  /** The server has refused the session. The screen stays, with its edits, under a dialog that asks to sign in. */
  ended?: boolean;
}

export const useCredentials = create<Credentials>(() => ({}));

export function credentialHeaders(): Record<string, string> {
  const { session, operatorKey } = useCredentials.getState();
  if (operatorKey) return { authorization: `Bearer ${operatorKey}` };
  return session?.csrfToken ? { 'x-csrf-token': session.csrfToken } : {};
}
