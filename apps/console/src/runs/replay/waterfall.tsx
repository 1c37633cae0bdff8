import { SegmentedControl } from '@mantine/core';
import { CornerDownRight } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { RunStatus, type RunEventView } from '#contract/execution';
import { NodeIcon } from '../../graph/node-icon';
import { path } from '../../ui/paths';
import { joined } from '../../ui/words';
import { STATUS_COLORS } from '../status-badge';
import { RUN_ENDINGS, type Step } from '../steps';
import { between, duration } from '../wording';
import { titleOf, type Drawing } from './drawing';
import { LongList } from './long-list';
import { spansOf, type Span } from './spans';
import classes from './replay.module.css';

const DEEPEST = 6;
/** By events, a day's wait for a person does not flatten everything else. */
const SCALES = ['By time', 'By events'];

interface Props {
  events: RunEventView[];
  drawing: Drawing;
  allSteps: Map<number, Step>;
  /** As they were at `event`. */
  steps: Map<number, Step>;
  event: RunEventView;
  selected: number | undefined;
  onSelect: (step: number) => void;
}

export function Waterfall({ events, drawing, allSteps, steps, event, selected, onSelect }: Props): ReactNode {
  const [scale, setScale] = useState(SCALES[0]);
  const spans = useMemo(() => spansOf(allSteps, (id) => drawing.nodes.get(id)?.type === 'fork'), [allSteps, drawing]);
  const [first = event, newest = event] = [events[0], events.at(-1)];
  // An erasure may come years after the end.
  const last = useMemo(() => events.find(({ type }) => RUN_ENDINGS.has(type)), [events]) ?? newest;
  const byTime = scale === SCALES[0];
  const offset = ({ at, seq }: RunEventView): number => (byTime ? between(first.at, at) : seq - 1);
  const share = (of: RunEventView): number => Math.min((100 * offset(of)) / (offset(last) || 1), 100);
  const current = spans.findIndex(({ step }) => step.step === (selected ?? event.step));

  const row = ({ step, child, depth, start, end }: Span): ReactNode => {
    const { type, label } = titleOf(step, drawing);
    const reached = end && end.seq <= event.seq ? end : event;
    const ending = child && reached === end ? RunStatus.safeParse(end.data.status).data : undefined;
    const status = start.seq > event.seq ? undefined : (ending ?? steps.get(step.step)?.status);
    const took = duration(between(start.at, reached.at));
    const name = child ? joined('Child run', child.agent) : label;
    const bar = (to: RunEventView): object => ({ left: `${share(start)}%`, width: `${share(to) - share(start)}%` });
    const props = {
      className: `${classes.row} ${classes.spanRow}`,
      'data-later': !status || undefined,
    };
    const cells = (
      <>
        <span className={classes.spanName} style={{ paddingLeft: Math.min(depth, DEEPEST) * 14 }}>
          {child ? <CornerDownRight /> : <NodeIcon type={type} size={20} />}
          <span title={name}>{name}</span>
        </span>
        <span className={classes.lane}>
          <i style={bar(end ?? last)} />
          {status && <i style={{ ...bar(reached), background: `var(--mantine-color-${STATUS_COLORS[status]}-5)` }} />}
          {event.seq < last.seq && <b style={{ left: `${share(event)}%` }} />}
        </span>
        <span>{status && (status === 'completed' ? took : status)}</span>
        {(!status || status === 'completed') && <span className={classes.spoken}>{status ?? 'not reached'}</span>}
      </>
    );
    return child ? (
      <Link {...props} to={path`/runs/${child.id}`}>
        {cells}
      </Link>
    ) : (
      <button {...props} type="button" aria-current={step.step === selected} onClick={() => onSelect(step.step)}>
        {cells}
      </button>
    );
  };

  const head = (
    <div className={classes.spanRow}>
      <SegmentedControl aria-label="Scale" size="xs" w="fit-content" data={SCALES} value={scale} onChange={setScale} />
      <span className={classes.axis}>
        {[0, 0.5, 1].map((part) => (
          <span key={part}>{byTime ? duration(part * offset(last)) : Math.round(part * offset(last)) + 1}</span>
        ))}
      </span>
    </div>
  );
  return (
    <LongList label="Steps" items={spans} current={current} head={head}>
      {row}
    </LongList>
  );
}
