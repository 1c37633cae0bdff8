import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { modals } from '@mantine/modals';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../ui/icon-button';

interface Props {
  label: string;
  description?: string;
  value: string;
}

export function Copyable({ label, description, value }: Props): ReactNode {
  const { copy, copied, error } = useClipboard();
  return (
    <TextInput
      {...{ label, description, value }}
      readOnly
      variant="filled"
      onFocus={(event) => event.currentTarget.select()}
      error={error && 'This browser does not let the page copy. Select the text, and copy it yourself'}
      styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: 13 } }}
      rightSection={
        <IconButton
          label={copied ? 'Copied' : `Copy ${label}`}
          icon={copied ? Check : Copy}
          onClick={() => copy(value)}
        />
      }
    />
  );
}

/** For a key or a secret that the server will never give again. Only its button closes it. */
export function showOnce(title: string, values: Record<string, string>): void {
  const id = modals.open({
    title,
    size: 640,
    withCloseButton: false,
    closeOnClickOutside: false,
    closeOnEscape: false,
    children: (
      <Stack>
        <Text>Copy it now, and keep it somewhere safe. It is not shown again.</Text>
        {Object.entries(values).map(([label, value]) => (
          <Copyable key={label} label={label} value={value} />
        ))}
        <Group justify="end">
          <Button onClick={() => modals.close(id)}>I have copied it</Button>
        </Group>
      </Stack>
    ),
  });
}
