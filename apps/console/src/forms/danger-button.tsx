import { Button } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RoutedOperation } from '#kernel';
import { useCommand } from '../api/hooks';
import type { Input } from '../api/request';
import { useMay } from '../api/session';
import { confirm } from '../ui/confirm';
import { IconButton } from '../ui/icon-button';

interface Props<O extends RoutedOperation> {
  operation: O;
  input: Input<O>;
  /** Such as "Delete secret". */
  action: string;
  /** Which one, where the screen has several. */
  name?: string;
  /** What will follow. */
  text: string;
  done: string;
  icon?: LucideIcon;
  onDone?: () => unknown;
}

/** Asks, then sends a command. It is drawn only for those who may send it. */
export function DangerButton<O extends RoutedOperation>(props: Props<O>): ReactNode {
  const { operation, input, action, name, text, done, icon, onDone } = props;
  const command = useCommand(operation, { done, onSuccess: onDone });
  if (!useMay()(operation)) return null;
  const label = name === undefined ? action : `${action} ${name}`;
  const ask = (): void => confirm({ title: `${label}?`, text, action, onConfirm: () => command.mutate(input) });
  if (icon) return <IconButton label={label} icon={icon} loading={command.isPending} onClick={ask} />;
  return (
    <Button variant="default" loading={command.isPending} onClick={ask}>
      {action}
    </Button>
  );
}
