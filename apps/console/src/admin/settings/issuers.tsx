import { JsonInput, MultiSelect, Select, TagsInput, TextInput } from '@mantine/core';
import { BadgeCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Algorithm, deleteIssuer, listIssuers, putIssuer, type Issuer } from '#contract/identity';
import type { JsonObject } from '#kernel';
import { useList } from '../../api/hooks';
import { Collection } from '../../forms/collection';
import { Copyable } from '../../forms/copyable';
import { CodeInput, FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { Names } from '../../ui/cells';
import { jsonFault, NOT_JSON } from '../../ui/json';

const SOURCES = [
  { value: 'url', label: 'Fetched from an address' },
  { value: 'given', label: 'Given here' },
];

function IssuerDialog({ item, onClose }: Editing<Issuer>): ReactNode {
  return (
    <FormDialog
      title={item ? `Issuer ${item.code}` : 'New issuer'}
      operation={putIssuer}
      initial={{
        code: item?.code ?? '',
        issuer: item?.issuer ?? '',
        source: item?.keys ? 'given' : 'url',
        jwksUrl: item?.jwksUrl ?? '',
        keys: JSON.stringify(item?.keys ?? [], null, 2),
        algorithms: putIssuer.input.shape.algorithms.parse(item?.algorithms),
        speaksFor: item?.speaksFor ?? [],
        ...matching(item),
      }}
      validate={({ source, keys }) => ({ keys: source === 'given' ? jsonFault(keys) : undefined })}
      input={({ source, jwksUrl, keys, ...values }) => ({
        ...values,
        ...(source === 'url' ? { jwksUrl } : { keys: JSON.parse(keys) as JsonObject[] }),
      })}
      done="Issuer saved"
      onClose={onClose}
    >
      {(form) => (
        <>
          <CodeInput of={item} {...form.getInputProps('code')} />
          <TextInput
            label="Issuer"
            description="The iss of its tokens, letter for letter"
            required
            {...form.getInputProps('issuer')}
          />
          <Select label="Its public keys are" data={SOURCES} allowDeselect={false} {...form.getInputProps('source')} />
          {form.values.source === 'url' ? (
            <TextInput label="JWKS URL" required {...form.getInputProps('jwksUrl')} />
          ) : (
            <JsonInput
              validationError={NOT_JSON}
              rows={4}
              resize="vertical"
              label="Keys"
              description="A list of public JSON Web Keys"
              {...form.getInputProps('keys')}
            />
          )}
          <MultiSelect label="Algorithms" data={Algorithm.options} {...form.getInputProps('algorithms')} />
          <TagsInput
            label="Speaks for"
            description="Other issuers, whose users it may name"
            {...form.getInputProps('speaksFor')}
          />
          {item && <Copyable label="Audience" description="What its tokens must name" value={item.audience} />}
        </>
      )}
    </FormDialog>
  );
}

export function Issuers(): ReactNode {
  return (
    <Collection
      title="Issuers"
      noun="issuer"
      description="Systems whose tokens may run your agents through the hub routes."
      icon={BadgeCheck}
      empty="Add one to be the hub of another installation, then link its users to yours."
      list={useList(listIssuers, {}, { all: true })}
      columns={[
        { title: 'Issuer', cell: ({ issuer }) => issuer },
        { title: 'Keys', cell: ({ jwksUrl }) => jwksUrl ?? 'Given here' },
        { title: 'Algorithms', cell: ({ algorithms }) => <Names of={algorithms} /> },
      ]}
      create={putIssuer}
      dialog={IssuerDialog}
      remove={{ operation: deleteIssuer, text: 'Its tokens are refused from the next request on.' }}
    />
  );
}
