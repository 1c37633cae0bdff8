import { Button } from '@mantine/core';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';

export function AddButton({ onClick, children }: { onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <Button
      variant="subtle"
      size="compact-sm"
      fw={500}
      w="fit-content"
      maw="100%"
      leftSection={<Plus size={14} />}
      onClick={onClick}
    >
      {children}
    </Button>
  );
}
