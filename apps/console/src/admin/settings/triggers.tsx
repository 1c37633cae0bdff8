import { Anchor, Code, Text } from '@mantine/core';
import { AlarmClock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { deleteTrigger, listTriggers, putTrigger, rotateTriggerSecret, type Trigger } from '#contract/execution';
import { useList } from '../../api/hooks';
import { Collection } from '../../forms/collection';
import { Faint, State } from '../../ui/cells';
import { path } from '../../ui/paths';
import { Time } from '../../ui/time';
import { sentence } from '../../ui/words';
import { RenewSecret } from './signing-secret';
import { TriggerDialog } from './trigger-dialog';

function when({ cron, timeZone, nextAt, hasSecret }: Trigger): ReactNode {
  if (!cron) return hasSecret ? 'When called' : 'When called, once it has a new secret';
  return (
    <>
      <Code>{cron}</Code> <Faint>{timeZone ?? 'UTC'}</Faint>
      {nextAt && (
        <Text size="xs" c="dimmed" mt={2}>
          Next: <Time at={nextAt} />
        </Text>
      )}
    </>
  );
}

function lastDeed({ lastRun, lastFailure }: Trigger): ReactNode {
  const failedLast = lastFailure && (!lastRun || lastFailure.at > lastRun.at);
  return (
    <>
      {lastRun ? (
        <Anchor component={Link} to={path`/runs/${lastRun.id}`}>
          <Time at={lastRun.at} />
        </Anchor>
      ) : (
        <Faint>None yet</Faint>
      )}
      {failedLast && (
        <Text size="xs" c="var(--mantine-color-error)" maw={280}>
          Started nothing on <Time at={lastFailure.at} />. {sentence(lastFailure.message)}
        </Text>
      )}
    </>
  );
}

export const onOrOff = ({ active }: { active: boolean }): ReactNode =>
  active ? <State color="green">Active</State> : <State color="gray">Off</State>;

export function Triggers(): ReactNode {
  return (
    <Collection
      title="Triggers"
      noun="trigger"
      description="They start runs, on a schedule or when another system calls."
      icon={AlarmClock}
      empty="Have an agent write a digest each morning, or answer each new order."
      list={useList(listTriggers, {}, { all: true })}
      columns={[
        { title: 'When', cell: when },
        {
          title: 'Runs',
          cell: ({ agent, workflow, user }) => (
            <>
              {agent ?? workflow} <Faint>as {user}</Faint>
            </>
          ),
        },
        { title: 'Last run', cell: lastDeed },
        { title: 'Status', cell: onOrOff },
      ]}
      create={putTrigger}
      dialog={TriggerDialog}
      actions={({ type, code }) => type === 'webhook' && <RenewSecret operation={rotateTriggerSecret} code={code} />}
      remove={{ operation: deleteTrigger, text: 'It starts no more runs. Those that it has started stay.' }}
    />
  );
}
