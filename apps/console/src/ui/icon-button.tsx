import { ActionIcon, Tooltip, type ActionIconProps, type ElementProps } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode, Ref } from 'react';

type Props = ActionIconProps &
  ElementProps<'button', keyof ActionIconProps> & { label: string; icon: LucideIcon; ref?: Ref<HTMLButtonElement> };

export function IconButton({ label, icon: Icon, disabled, ...rest }: Props): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon
        variant="subtle"
        color="gray"
        aria-label={label}
        disabled={disabled}
        bg={disabled ? 'none' : undefined}
        {...rest}
      >
        <Icon />
      </ActionIcon>
    </Tooltip>
  );
}
