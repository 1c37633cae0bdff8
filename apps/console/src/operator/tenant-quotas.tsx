import { Group, NumberInput, Select, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { getTenantQuotas, putTenantQuotas, type QuotaView } from '#contract/execution';
import { Meters } from '../admin/settings/quotas';
import { FormDialog, numberOrNull, numeric, type Editing } from '../forms/form-dialog';
import { Setting } from '../forms/setting';
import { useCode } from '../ui/address';

const MB = 1_000_000;
const BOUND = { placeholder: 'No limit', allowNegative: false, thousandSeparator: ',', hideControls: true };
const WHOLE = { ...BOUND, allowDecimal: false };
const PERIODS = [
  { value: 'day', label: 'A day' },
  { value: 'month', label: 'A month' },
];

function QuotasDialog({ item, onClose }: Editing<QuotaView>): ReactNode {
  const code = useCode();
  return (
    <FormDialog
      title={`Quotas of ${code}`}
      operation={putTenantQuotas}
      initial={{
        tokens: numeric(item?.tokens),
        tokenPeriod: item?.tokenPeriod ?? 'month',
        concurrentRuns: numeric(item?.concurrentRuns),
        requestsPerMinute: numeric(item?.requestsPerMinute),
        megabytes: numeric(item?.storageBytes && item.storageBytes / MB),
      }}
      input={({ tokens, tokenPeriod, concurrentRuns, requestsPerMinute, megabytes }) => ({
        code,
        tokens: numberOrNull(tokens),
        tokenPeriod,
        concurrentRuns: numberOrNull(concurrentRuns),
        requestsPerMinute: numberOrNull(requestsPerMinute),
        storageBytes: megabytes === '' ? null : Math.round(Number(megabytes) * MB),
      })}
      done="Quotas saved"
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <Text c="dimmed">An empty one has no limit.</Text>
          <Group grow align="start">
            <NumberInput label="Tokens" data-autofocus {...WHOLE} {...getInputProps('tokens')} />
            <Select label="Counted over" data={PERIODS} allowDeselect={false} {...getInputProps('tokenPeriod')} />
          </Group>
          <Group grow align="start">
            <NumberInput label="Runs at once" {...WHOLE} {...getInputProps('concurrentRuns')} />
            <NumberInput label="Requests a minute" {...WHOLE} {...getInputProps('requestsPerMinute')} />
          </Group>
          <NumberInput label="Storage in MB" {...BOUND} {...getInputProps('megabytes')} />
        </>
      )}
    </FormDialog>
  );
}

export function TenantQuotas({ code }: { code: string }): ReactNode {
  return (
    <Setting
      title="Quotas"
      description="Past one, the tenant's new work is refused."
      read={getTenantQuotas}
      input={{ code }}
      write={putTenantQuotas}
      dialog={QuotasDialog}
    >
      {(quotas) => <Meters quotas={quotas} />}
    </Setting>
  );
}
