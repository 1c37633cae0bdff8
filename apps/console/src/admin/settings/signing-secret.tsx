import { PasswordInput, Select } from '@mantine/core';
import { RotateCcwKey } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { rotateTriggerSecret, rotateWebhookSecret } from '#contract/execution';
import { useMay } from '../../api/session';
import { showOnce } from '../../forms/copyable';
import { FormDialog } from '../../forms/form-dialog';
import { IconButton } from '../../ui/icon-button';

const OVERLAPS = [
  { value: '0', label: 'Stops working at once' },
  { value: '3600', label: 'Works for another hour' },
  { value: '86400', label: 'Works for another day' },
  { value: '604800', label: 'Works for another week' },
];

/** Only the reply that makes a secret has it. */
export function showSecret({ url, secret }: { url: string | null; secret?: string }): void {
  if (secret) showOnce('The signing secret', { Address: url ?? '', Secret: secret });
}

interface Props {
  operation: typeof rotateTriggerSecret | typeof rotateWebhookSecret;
  code: string;
}

export function RenewSecret({ operation, code }: Props): ReactNode {
  const [opened, setOpened] = useState(false);
  if (!useMay()(operation)) return null;
  const title = `New secret for ${code}`;
  return (
    <>
      <IconButton label={title} icon={RotateCcwKey} onClick={() => setOpened(true)} />
      {opened && (
        <FormDialog
          title={title}
          operation={operation}
          initial={{ secret: '', overlap: '0' }}
          input={({ secret, overlap }) => ({ code, secret: secret || undefined, keepOldSeconds: Number(overlap) })}
          action="Replace secret"
          done="Secret replaced"
          onSaved={showSecret}
          onClose={() => setOpened(false)}
        >
          {(form) => (
            <>
              <Select label="The old secret" data={OVERLAPS} allowDeselect={false} {...form.getInputProps('overlap')} />
              <PasswordInput
                label="New secret"
                description="Only if the other side has chosen one. Otherwise one is made"
                placeholder="whsec_…"
                autoComplete="new-password"
                {...form.getInputProps('secret')}
              />
            </>
          )}
        </FormDialog>
      )}
    </>
  );
}
