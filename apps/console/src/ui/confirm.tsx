import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';

interface Question {
  title: string;
  /** What will follow. */
  text: string;
  /** The button's words, such as "Delete agent". */
  action: string;
  onConfirm: () => void;
}

/** Asks before something that cannot be undone. */
export function confirm({ title, text, action, onConfirm }: Question): void {
  modals.openConfirmModal({
    title,
    children: <Text style={{ overflowWrap: 'anywhere' }}>{text}</Text>,
    labels: { confirm: action, cancel: 'Cancel' },
    confirmProps: { color: 'red' },
    onConfirm,
  });
}
