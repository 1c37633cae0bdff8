import { Alert, Anchor, Group } from '@mantine/core';
import { Eraser } from 'lucide-react';
import { Fragment, memo, useEffect, useMemo, type ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { getRun, getRunGraph, type Run, type RunEventView, type RunGraph } from '#contract/execution';
import { getWorkflow } from '#contract/workflows';
import { useRead } from '../api/hooks';
import { hasCode } from '../api/problem';
import { useMay } from '../api/session';
import { asText } from '../ui/json';
import { Loaded, Loading } from '../ui/loaded';
import { Page } from '../ui/page';
import { path } from '../ui/paths';
import { ProblemAlert } from '../ui/problem-alert';
import { Time } from '../ui/time';
import { RunActions } from './actions/run-actions';
import { VerifyButton } from './actions/verify-button';
import { drawingOf } from './replay/drawing';
import { Replay } from './replay/replay';
import { usePlace } from './replay/use-place';
import { RunMarks } from './run-marks';
import { useAgentTitles } from './use-agent-titles';
import { useRunEvents, type RunEvents } from './use-run-events';
import { between, duration, tokens } from './wording';

const BACK = { to: '/runs', label: 'Runs' };
const NO_GRAPH: RunGraph = { nodes: [], transitions: [] };
const SETTLE_MS = 300;

const Byline = memo(function Byline({ run, start }: { run: Run; start?: RunEventView }): ReactNode {
  const link = (to: string, words: string): ReactNode => (
    <Anchor component={Link} to={to}>
      {words}
    </Anchor>
  );
  const version = run.test ? 'Draft' : `Version ${run.version}`;
  const spent = tokens(run.usage);
  const facts = [
    useMay()(getWorkflow) ? link(path`/workflows/${run.workflow}`, version) : version,
    !run.erased && (run.trigger ? `Trigger ${run.trigger}, as ${run.user}` : run.user),
    <Time key="at" at={run.createdAt} />,
    run.endedAt && duration(between(run.createdAt, run.endedAt)),
    spent && `Tokens: ${spent}`,
    run.parent && link(path`/runs/${run.parent}`, 'Parent run'),
    run.origin &&
      link(path`/runs/${run.origin}`, `${asText(start?.data.retryOf) ? 'Retry' : 'Fork'} of the original run`),
  ];
  return (
    <Group gap={6} style={{ rowGap: 0 }}>
      {facts.filter(Boolean).map((fact, index) => (
        <Fragment key={index}>
          {index > 0 && <span aria-hidden>·</span>}
          <span>{fact}</span>
        </Fragment>
      ))}
    </Group>
  );
});

interface Props {
  run: Run;
  graph: RunGraph | undefined;
  graphError: Error | null;
  stream: RunEvents;
}

function OpenRun({ run, graph = NO_GRAPH, graphError, stream }: Props): ReactNode {
  const title = useAgentTitles().get(run.agent) ?? run.workflow;
  const [place, move] = usePlace();
  const drawing = useMemo(() => drawingOf(graph), [graph]);
  const { events, error } = stream;
  const ready = events.length > 0 && (graph !== NO_GRAPH || graphError !== null);
  return (
    <Page
      title={title}
      width="full"
      back={BACK}
      badges={<RunMarks run={run} />}
      description={<Byline run={run} start={events[0]} />}
      actions={<RunActions {...{ run, events, drawing, move }} step={place.step} />}
    >
      {run.erased && (
        <Alert color="orange" icon={<Eraser />} py="xs" flex="none" role="note">
          This run has been erased. Its content is gone; its steps, times, tokens and hashes are left.
        </Alert>
      )}
      <ProblemAlert error={error ?? graphError} />
      {ready ? <Replay {...{ run, drawing, stream, place, move }} /> : !error && <Loading />}
    </Page>
  );
}

function RunById({ id }: { id: string }): ReactNode {
  // Nothing of a run is kept once its page is left, as it may be erased meanwhile.
  const run = useRead(getRun, { id }, { gcTime: 0 });
  const graph = useRead(getRunGraph, { id }, { staleTime: Infinity });
  const stream = useRunEvents(id, run.data?.erased);

  const { refetch, isFetching, error } = run;
  const behind = stream.events.length > (run.data?.seq ?? Infinity) && !isFetching && !error;
  useEffect(() => {
    const timer = behind ? setTimeout(() => void refetch(), SETTLE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [behind, refetch]);

  if (run.data) return <OpenRun run={run.data} graph={graph.data} graphError={graph.error} stream={stream} />;
  return (
    <Page title="Run" back={BACK} width="full" actions={hasCode(error, 'tampered') && <VerifyButton id={id} />}>
      <Loaded query={run}>{() => null}</Loaded>
    </Page>
  );
}

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  return <RunById key={id} id={id} />;
}
