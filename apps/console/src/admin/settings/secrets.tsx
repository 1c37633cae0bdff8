import { Group, PasswordInput, TextInput } from '@mantine/core';
import { LockKeyhole } from 'lucide-react';
import type { ReactNode } from 'react';
import { deleteSecret, listSecrets, putSecret, type Secret } from '#contract/identity';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Collection } from '../../forms/collection';
import { CodeInput, FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { Time } from '../../ui/time';

const usualPrefix = (header: string): string => (/^authorization$/i.test(header) ? 'Bearer ' : '');

function SecretDialog({ item, onClose }: Editing<Secret>): ReactNode {
  const writes = useMay()(putSecret);
  const { code = '', origin = '', header = 'Authorization', prefix = usualPrefix(header) } = item ?? {};
  return (
    <FormDialog
      title={item ? `Secret ${code}` : 'New secret'}
      operation={putSecret}
      initial={{ code, origin, header, prefix, value: '', ...matching(item) }}
      input={(values) => values}
      done="Secret saved"
      onClose={onClose}
    >
      {(form) => (
        <>
          <CodeInput of={item} description="How workflows name it" {...form.getInputProps('code')} />
          <TextInput
            label="Origin"
            description="It is sent there, and nowhere else"
            placeholder="https://api.example.com"
            required
            {...form.getInputProps('origin')}
          />
          {writes && (
            <PasswordInput
              label="Value"
              description={item ? 'It is never read back, so any change needs it again' : 'It is never shown again'}
              autoComplete="new-password"
              required
              {...form.getInputProps('value')}
            />
          )}
          <Group grow align="start">
            <TextInput
              label="Header"
              required
              {...form.getInputProps('header')}
              onInput={({ currentTarget: { value } }) => {
                if (form.values.prefix === usualPrefix(form.values.header))
                  form.setFieldValue('prefix', usualPrefix(value));
              }}
            />
            <TextInput label="Prefix" {...form.getInputProps('prefix')} />
          </Group>
        </>
      )}
    </FormDialog>
  );
}

export function Secrets(): ReactNode {
  return (
    <Collection
      title="Secrets"
      noun="secret"
      description="Credentials that workflows send to other systems. Nobody can read one back."
      icon={LockKeyhole}
      empty="Store a token here, then choose it in an HTTP or MCP node."
      list={useList(listSecrets, {}, { all: true })}
      columns={[
        { title: 'Sent to', cell: ({ origin }) => origin },
        { title: 'As', cell: ({ header, prefix }) => `${header}: ${prefix}••••••` },
        { title: 'Changed', cell: ({ updatedAt }) => <Time at={updatedAt} /> },
      ]}
      create={putSecret}
      dialog={SecretDialog}
      remove={{ operation: deleteSecret, text: 'Steps that use it will fail. Its value cannot be brought back.' }}
    />
  );
}
