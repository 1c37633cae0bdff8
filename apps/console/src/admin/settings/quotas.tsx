import { Paper, Progress, SimpleGrid, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { getQuotas, type QuotaView } from '#contract/execution';
import { useRead } from '../../api/hooks';
import { Loaded } from '../../ui/loaded';
import { Panel } from '../../ui/panel';
import { Time } from '../../ui/time';
import { bytes, count } from '../usage/figures';

interface Props {
  title: string;
  used?: number;
  limit: number | null;
  format?: (value: number) => string;
  children: ReactNode;
}

function Meter({ title, used, limit, format = count, children }: Props): ReactNode {
  const bound = limit === null ? 'No limit' : format(limit);
  const share = used === undefined || limit === null ? undefined : used >= limit ? 100 : (100 * used) / limit;
  return (
    <Paper withBorder p="md" role="group" aria-label={title}>
      <Stack gap={6}>
        <Text fw={500}>{title}</Text>
        <Text fz={22} fw={600} lh={1.2}>
          {used === undefined ? bound : format(used)}{' '}
          {used !== undefined && (
            <Text span c="dimmed" fw={400}>
              {limit === null ? 'with no limit' : `of ${bound}`}
            </Text>
          )}
        </Text>
        {share !== undefined && (
          <Progress
            aria-label={`${title} used`}
            value={share}
            color={share >= 100 ? 'red' : share >= 80 ? 'yellow.5' : undefined}
          />
        )}
        <Text size="xs" c="dimmed">
          {children}
        </Text>
      </Stack>
    </Paper>
  );
}

export function Meters({ quotas }: { quotas: QuotaView }): ReactNode {
  const { used, tokens, tokenPeriod, tokensRenewAt, concurrentRuns, storageBytes, requestsPerMinute } = quotas;
  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }}>
      <Meter title={tokenPeriod === 'day' ? 'Tokens today' : 'Tokens this month'} used={used.tokens} limit={tokens}>
        The count begins again on <Time at={tokensRenewAt} />
      </Meter>
      <Meter title="Storage" used={used.storageBytes} limit={storageBytes} format={bytes}>
        Events, the texts of documents, and pictures
      </Meter>
      <Meter title="Runs at once" used={used.concurrentRuns} limit={concurrentRuns}>
        Queued or running, without those that wait for a person
      </Meter>
      <Meter title="Requests a minute" limit={requestsPerMinute}>
        Those of the console count too
      </Meter>
    </SimpleGrid>
  );
}

export function Quotas(): ReactNode {
  return (
    <Panel title="Quotas" description="The operator of this installation sets them. Past one, new work is refused.">
      <Loaded query={useRead(getQuotas, {})}>{(quotas) => <Meters quotas={quotas} />}</Loaded>
    </Panel>
  );
}
