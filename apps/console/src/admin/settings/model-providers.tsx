import { Button, Checkbox, Group, NumberInput, PasswordInput, Select, TextInput } from '@mantine/core';
import { Cpu } from 'lucide-react';
import type { ReactNode } from 'react';
import { testModelProvider } from '#contract/execution';
import {
  deleteModelProvider,
  listModelProviders,
  ModelApi,
  putModelProvider,
  type ModelProvider,
} from '#contract/identity';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Collection } from '../../forms/collection';
import { CodeInput, FormDialog, matching, numberOrNull, numeric, type Editing } from '../../forms/form-dialog';
import { useParameter } from '../../ui/address';
import { Faint } from '../../ui/cells';
import { TestDialog } from './provider-test';

const APIS = { 'chat-completions': 'Chat Completions', responses: 'Responses' };
function ProviderDialog({ item, onClose }: Editing<ModelProvider>): ReactNode {
  const writes = useMay()(putModelProvider);
  const tokens = { min: 1, allowDecimal: false, thousandSeparator: ',', hideControls: true };
  return (
    <FormDialog
      title={item ? `Model provider ${item.code}` : 'New model provider'}
      operation={putModelProvider}
      initial={{
        code: item?.code ?? '',
        baseUrl: item?.baseUrl ?? '',
        apiKey: '',
        dropKey: false,
        api: item?.api ?? 'usual',
        contextWindow: numeric(item?.contextWindow),
        maxTokens: numeric(item?.maxTokens),
        imageModel: item?.imageModel ?? '',
        ...matching(item),
      }}
      input={({ dropKey, ...values }) => ({
        ...values,
        apiKey: dropKey ? null : values.apiKey,
        api: ModelApi.safeParse(values.api).data,
        contextWindow: numberOrNull(values.contextWindow),
        maxTokens: numberOrNull(values.maxTokens),
        imageModel: values.imageModel.trim() || null,
      })}
      done="Model provider saved"
      onClose={onClose}
    >
      {(form) => (
        <>
          <CodeInput of={item} description="A node names its models as code/model" {...form.getInputProps('code')} />
          <TextInput
            label="Base URL"
            placeholder="https://api.openai.com/v1"
            required
            {...form.getInputProps('baseUrl')}
          />
          {writes && (
            <PasswordInput
              label="API key"
              description={
                item?.hasKey ? 'It is never read back, so any change needs it again' : 'If the server asks for one'
              }
              autoComplete="new-password"
              required={item?.hasKey && !form.values.dropKey}
              disabled={form.values.dropKey}
              {...form.getInputProps('apiKey')}
            />
          )}
          {writes && item?.hasKey && (
            <Checkbox label="Send no key from now on" {...form.getInputProps('dropKey', { type: 'checkbox' })} />
          )}
          <Select
            label="API"
            allowDeselect={false}
            data={[
              { value: 'usual', label: 'The usual one for this address' },
              ...ModelApi.options.map((value) => ({ value, label: APIS[value] })),
            ]}
            {...form.getInputProps('api')}
          />
          <Group grow align="start">
            <NumberInput
              label="Context window"
              description="In tokens"
              {...tokens}
              {...form.getInputProps('contextWindow')}
            />
            <NumberInput
              label="Longest reply"
              description="In tokens"
              {...tokens}
              {...form.getInputProps('maxTokens')}
            />
          </Group>
          <TextInput
            label="Image model"
            description="If it is to make pictures"
            {...form.getInputProps('imageModel')}
          />
        </>
      )}
    </FormDialog>
  );
}

export function ModelProviders(): ReactNode {
  const tests = useMay()(testModelProvider);
  const [tested, test] = useParameter('test');
  return (
    <>
      <Collection
        title="Model providers"
        noun="model provider"
        description="OpenAI-compatible servers of your own, beside the installation's."
        icon={Cpu}
        empty="Until you add one, workflows use the installation's model."
        list={useList(listModelProviders, {}, { all: true })}
        columns={[
          { title: 'Base URL', cell: ({ baseUrl }) => baseUrl },
          { title: 'API', cell: ({ api }) => APIS[api] },
          { title: 'Key', cell: ({ hasKey }) => (hasKey ? 'Stored' : <Faint>None</Faint>) },
        ]}
        create={putModelProvider}
        dialog={ProviderDialog}
        actions={({ code }) =>
          tests && (
            <Button variant="subtle" size="compact-sm" aria-label={`Test ${code}`} onClick={() => test(code)}>
              Test
            </Button>
          )
        }
        remove={{
          operation: deleteModelProvider,
          text: "Nodes that name its models will ask the installation's server for them.",
        }}
      />
      {tests && tested && <TestDialog code={tested} onClose={() => test(null)} />}
    </>
  );
}
