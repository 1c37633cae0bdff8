import { Autocomplete, Group, JsonInput, NumberInput, Select, Switch, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { listAgents } from '#contract/agents';
import { putTrigger, type Trigger } from '#contract/execution';
import { listUsers } from '#contract/identity';
import { listWorkflows } from '#contract/workflows';
import { distinct, type JsonObject } from '#kernel';
import { useList } from '../../api/hooks';
import { useMay, useSession } from '../../api/session';
import { Copyable } from '../../forms/copyable';
import { CodeInput, FormDialog, matching, numberOrNull, numeric, type Editing } from '../../forms/form-dialog';
import { jsonFault, NOT_JSON } from '../../ui/json';
import { showSecret } from './signing-secret';

const TYPES = [
  { value: 'cron', label: 'On a schedule' },
  { value: 'webhook', label: 'When another system calls' },
];
const KINDS = [
  { value: 'agent', label: 'An agent' },
  { value: 'workflow', label: 'A workflow' },
];
const ZONES = distinct(['UTC', ...Intl.supportedValuesOf('timeZone')]);

/** With the chosen one, which may be gone by now. */
const codesOf = (items: { code: string }[] | undefined, chosen: string): string[] =>
  distinct([...(items ?? []).map(({ code }) => code), chosen]).filter(Boolean);

export function TriggerDialog({ item, onClose }: Editing<Trigger>): ReactNode {
  const { user } = useSession();
  const picking = { all: true, enabled: useMay()(putTrigger) };
  const targets = { agent: useList(listAgents, {}, picking).data, workflow: useList(listWorkflows, {}, picking).data };
  const users = useList(listUsers, {}, picking).data;
  const kind: keyof typeof targets = item?.workflow ? 'workflow' : 'agent';
  return (
    <FormDialog
      title={item ? `Trigger ${item.code}` : 'New trigger'}
      wide
      operation={putTrigger}
      initial={{
        code: item?.code ?? '',
        type: item?.type ?? 'cron',
        kind,
        agent: item?.agent ?? '',
        workflow: item?.workflow ?? '',
        user: item?.user ?? user.code,
        input: JSON.stringify(item?.input ?? {}, null, 2),
        cron: item?.cron ?? '',
        timeZone: item ? (item.timeZone ?? '') : Intl.DateTimeFormat().resolvedOptions().timeZone,
        bodyVariable: item?.bodyVariable ?? '',
        runsPerDay: numeric(item?.runsPerDay),
        active: item?.active ?? true,
        ...matching(item),
      }}
      validate={({ input }) => ({ input: jsonFault(input) })}
      input={({ kind: chosen, agent, workflow, input, cron, timeZone, bodyVariable, runsPerDay, ...values }) => ({
        ...values,
        ...(chosen === 'agent' ? { agent } : { workflow }),
        ...(values.type === 'cron'
          ? { cron, timeZone: timeZone || null }
          : { bodyVariable: bodyVariable || null, runsPerDay: numberOrNull(runsPerDay) }),
        input: JSON.parse(input) as JsonObject,
      })}
      done="Trigger saved"
      onSaved={showSecret}
      onClose={onClose}
    >
      {({ values, getInputProps }) => (
        <>
          <Group grow align="start">
            {!item && <CodeInput of={item} {...getInputProps('code')} />}
            <Select label="Starts" data={TYPES} allowDeselect={false} {...getInputProps('type')} />
          </Group>
          {values.type === 'cron' ? (
            <Group key="cron" grow align="start">
              <TextInput
                label="Schedule"
                description="Minute, hour, day, month and weekday, or @daily"
                placeholder="30 7 * * mon-fri"
                required
                {...getInputProps('cron')}
              />
              <Autocomplete
                label="Time zone"
                description="UTC if empty"
                data={ZONES}
                limit={20}
                {...getInputProps('timeZone')}
              />
            </Group>
          ) : (
            <Group key="webhook" grow align="start">
              <TextInput
                label="Body variable"
                description="If empty, a JSON body's fields are the variables"
                {...getInputProps('bodyVariable')}
              />
              <NumberInput
                label="Runs a day"
                description="If empty, a share of the tenant's allowance"
                min={1}
                allowDecimal={false}
                hideControls
                {...getInputProps('runsPerDay')}
              />
            </Group>
          )}
          <Group grow align="start">
            <Select label="Runs" data={KINDS} allowDeselect={false} {...getInputProps('kind')} />
            <Select
              key={values.kind}
              label={values.kind === 'agent' ? 'Agent' : 'Workflow'}
              data={codesOf(targets[values.kind], values[values.kind])}
              required
              searchable
              allowDeselect={false}
              {...getInputProps(values.kind)}
            />
            <Select
              label="As user"
              data={codesOf(users, values.user)}
              limit={50}
              required
              searchable
              allowDeselect={false}
              {...getInputProps('user')}
            />
          </Group>
          <JsonInput
            validationError={NOT_JSON}
            rows={4}
            resize="vertical"
            label="Input"
            description='Variables for every run, such as {"request": "What is new?"}'
            {...getInputProps('input')}
          />
          {item?.url && <Copyable label="Address" description="Where signed deliveries go" value={item.url} />}
          <Switch label="Active" {...getInputProps('active', { type: 'checkbox' })} />
        </>
      )}
    </FormDialog>
  );
}
