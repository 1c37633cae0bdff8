import { Anchor, Button, Group, Text } from '@mantine/core';
import { History, SearchX } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { listAuditLog, listRuns, type RunSummary } from '#contract/execution';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Empty } from '../../ui/empty';
import { ListTable, type Column } from '../../ui/list-table';
import { Page } from '../../ui/page';
import { path } from '../../ui/paths';
import { Time } from '../../ui/time';
import { joined } from '../../ui/words';
import { Labels } from '../labels';
import { RunMarks } from '../run-marks';
import { useAgentTitles } from '../use-agent-titles';
import { between, duration, tokens } from '../wording';
import { ExportButton } from './export-button';
import { Filters } from './filters';
import { selectionOf } from './selection';

const REFRESH_MS = 3000;

const Figure = ({ children = '–', title }: { children?: string; title?: string }): ReactNode => (
  <span title={title} style={{ whiteSpace: 'nowrap', fontVariantNumeric: 'tabular-nums' }}>
    {children}
  </span>
);

function Name({ run, title = run.workflow }: { run: RunSummary; title?: string }): ReactNode {
  return (
    <>
      <Anchor component={Link} to={path`/runs/${run.id}`} fw={500}>
        {title}
      </Anchor>
      <Text size="xs" c="dimmed">
        {joined(
          run.test ? 'Draft' : `Version ${run.version}`,
          run.parent && 'Child run',
          run.origin && 'Fork or retry',
        )}
      </Text>
    </>
  );
}

function Tokens({ run: { usage } }: { run: RunSummary }): ReactNode {
  const both = tokens(usage);
  return (
    <Figure title={both}>{both && ((usage.inputTokens ?? 0) + (usage.outputTokens ?? 0)).toLocaleString()}</Figure>
  );
}

export function RunList(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const selection = selectionOf(search);
  const filtered = Object.keys(selection).length > 0;
  const seesOthers = useMay()(listAuditLog);
  const titles = useAgentTitles();
  const [moving, setMoving] = useState(false);
  const list = useList(listRuns, { ...selection, limit: 50 }, { refetchInterval: moving && REFRESH_MS });
  const anyMoves = list.data?.some(({ status }) => status === 'queued' || status === 'running') ?? false;
  useEffect(() => setMoving(anyMoves), [anyMoves]);

  const columns: Column<RunSummary>[] = [
    { title: 'Agent or workflow', width: 240, cell: (run) => <Name run={run} title={titles.get(run.agent)} /> },
    {
      title: 'Status',
      cell: (run) => (
        <Group gap={4} wrap="nowrap">
          <RunMarks run={run} />
        </Group>
      ),
    },
    ...(seesOthers ? [{ title: 'User', width: 120, cell: (run: RunSummary) => (run.erased ? '–' : run.user) }] : []),
    { title: 'Labels', cell: ({ labels }) => <Labels labels={labels} /> },
    { title: 'Started', cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      title: 'Duration',
      right: true,
      cell: ({ createdAt, endedAt }) => <Figure>{endedAt ? duration(between(createdAt, endedAt)) : undefined}</Figure>,
    },
    { title: 'Tokens', right: true, cell: (run) => <Tokens run={run} /> },
  ];
  const chat = (
    <Button component={Link} to="/chat">
      Start a chat
    </Button>
  );
  const empty = filtered ? (
    <Empty icon={SearchX} title="No run matches">
      Loosen a filter, or clear them all. Codes and labels must match exactly.
    </Empty>
  ) : (
    <Empty icon={History} title="No runs yet" action={chat}>
      Each time that an agent or a workflow runs, it is recorded here, to be replayed step by step.
    </Empty>
  );
  const actions = (
    <>
      {filtered && (
        <Button variant="subtle" onClick={() => setSearch({})}>
          Clear filters
        </Button>
      )}
      {seesOthers && Boolean(list.data?.length) && <ExportButton selection={selection} />}
    </>
  );
  const description = seesOthers
    ? 'Everyone’s runs, newest first. Opening someone else’s is recorded in the audit log.'
    : 'Your runs, newest first.';

  return (
    <Page title="Runs" description={description} actions={actions}>
      <Filters />
      <ListTable label="Runs" list={list} keyOf={({ id }) => id} columns={columns} empty={empty} />
    </Page>
  );
}
