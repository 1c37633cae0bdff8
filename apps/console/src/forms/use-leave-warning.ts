import { useWindowEvent } from '@mantine/hooks';
import { useEffect } from 'react';
import { useBlocker } from 'react-router';
import { confirm } from '../ui/confirm';

/** Asks before a page is left whose form has unsaved changes. A form that has saved calls `resetDirty` before it leaves. */
export function useLeaveWarning({ isDirty }: { isDirty: () => boolean }): void {
  const blocker = useBlocker(() => isDirty());
  useWindowEvent('beforeunload', (event) => {
    if (isDirty()) event.preventDefault();
  });
  useEffect(() => {
    if (blocker.state !== 'blocked') return;
    const text = 'What you have changed here will be lost.';
    confirm({ title: 'Leave without saving?', text, action: 'Leave', onConfirm: blocker.proceed });
  }, [blocker]);
}
