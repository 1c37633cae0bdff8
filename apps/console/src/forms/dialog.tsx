import { Group, Modal } from '@mantine/core';
import { useEffect, useState, type ReactNode } from 'react';
import { useCredentials } from '../api/credentials';

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ReactNode;
}

/** Open for as long as it is drawn, so that each opening begins afresh. */
export function Dialog({ title, onClose, wide, children }: Props): ReactNode {
  // The dialog that asks to sign in again is then above it, and has the keyboard.
  const covered = useCredentials((state) => state.ended === true);
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (opener instanceof HTMLElement) opener.focus();
    },
    [opener],
  );
  return (
    <Modal
      opened
      title={title}
      size={wide ? 760 : 540}
      onClose={onClose}
      closeOnClickOutside={false}
      closeOnEscape={!covered}
      trapFocus={!covered}
      styles={{ title: { overflowWrap: 'anywhere' } }}
    >
      {children}
    </Modal>
  );
}

/** They stay in sight while a long dialog scrolls. */
export function DialogButtons({ children }: { children: ReactNode }): ReactNode {
  return (
    <Group
      justify="end"
      gap="xs"
      pos="sticky"
      bottom={0}
      pt={4}
      pb="lg"
      mb="-lg"
      bg="var(--mantine-color-body)"
      style={{ zIndex: 5 }}
    >
      {children}
    </Group>
  );
}
