import { useWindowEvent } from '@mantine/hooks';
import { useEffect, useRef } from 'react';
import { useBlocker } from 'react-router';
import { confirm } from './confirm';

/** Asks before a page with unsaved changes is left. It gives the function to call before leaving on purpose. */
export function useLeaveWarning(unsaved: boolean): () => void {
  const allowed = useRef(false);
  const blocker = useBlocker(unsaved && (() => !allowed.current));
  useWindowEvent('beforeunload', (event) => {
    if (unsaved) event.preventDefault();
  });
  useEffect(() => {
    if (blocker.state !== 'blocked') return;
    const text = 'What you have changed here will be lost.';
    confirm({ title: 'Leave without saving?', text, action: 'Leave', onConfirm: blocker.proceed });
  }, [blocker]);
  return () => void (allowed.current = true);
}
