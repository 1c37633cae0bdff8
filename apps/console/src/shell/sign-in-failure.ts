import { useEffect, useState } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { SignInFailure } from '#contract/identity';
import { CONSOLE_SECTIONS } from '#kernel';

const WORDS: Record<SignInFailure, string> = {
  'bad-link': 'This sign-in link is not valid. Sign in below',
  'no-provider': 'This organisation has no single sign-on. Check the spelling, or sign in with a key',
  'other-tenant': 'This browser is signed in to another organisation. Sign out first',
  expired: 'The sign-in took too long, or began in another browser. Try again',
  declined: 'The sign-in was cancelled, or your provider did not allow it',
  'unknown-user': 'Your provider knows you, but you have no user here. Ask an admin to add you',
  disabled: 'Your user is disabled. Ask an admin to enable it',
  suspended: 'Your organisation is suspended. Ask the operator of this installation',
  'last-admin': 'Signing in would take the role from the last admin. Sign in with a key, and check the role map',
  'secret-lost': "The provider's client secret is lost. An admin must enter it again",
  unreachable: 'Your provider cannot be reached. Try again in a moment',
  refused: "Your provider's answer could not be accepted. Ask an admin to check the client id and its secret",
  'too-many': 'There have been too many requests. Try again in a minute',
  unavailable: 'Runledger could not finish the sign-in. Try again in a moment',
};

const OWN_SCREEN = new RegExp(`^/(${CONSOLE_SECTIONS.join('|')})([/?]|$)`);

/**
 * Why the server sent the browser back from a sign-in. The address only names a cause, so a link can put no words of
 * its own on the screen. It is then replaced by the one that was asked for, to which the next try leads.
 */
export function useSignInFailure(): [string | undefined, () => void] {
  const { pathname, search } = useLocation();
  const navigate = useNavigate();
  const [given] = useState(() => new URLSearchParams(pathname === '/sign-in' ? search : ''));
  const [cause, setCause] = useState(SignInFailure.safeParse(given.get('failed')).data);
  useEffect(() => {
    if (!cause || pathname !== '/sign-in' || !new URLSearchParams(search).has('failed')) return;
    const returnTo = given.get('returnTo') ?? '';
    void navigate(OWN_SCREEN.test(returnTo) && !returnTo.startsWith('/sign-in') ? returnTo : '/', { replace: true });
  }, [cause, given, navigate, pathname, search]);
  return [cause && WORDS[cause], () => setCause(undefined)];
}
