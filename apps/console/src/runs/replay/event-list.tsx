import type { ReactNode } from 'react';
import type { RunEventView } from '#contract/execution';
import { between, duration } from '../wording';
import { LongList } from './long-list';
import classes from './replay.module.css';

interface Props {
  events: RunEventView[];
  at: number;
  onMove: (at: number) => void;
}

export function EventList({ events, at, onMove }: Props): ReactNode {
  const head = (
    <div className={classes.eventRow} aria-hidden>
      <span>No.</span>
      <span>Event</span>
      <span>Node</span>
      <span>Time</span>
      <span>Hash</span>
    </div>
  );
  return (
    <LongList label="Events" items={events} current={at - 1} head={head}>
      {({ seq, type, node, hash, at: time }) => (
        <button
          type="button"
          className={`${classes.row} ${classes.eventRow}`}
          aria-current={seq === at}
          data-later={seq > at || undefined}
          onClick={() => onMove(seq)}
        >
          <span>{seq}</span>
          <span>{type}</span>
          <span>{node}</span>
          <span>+{duration(between(events[0]?.at ?? time, time))}</span>
          <code>{hash.slice(0, 10)}</code>
        </button>
      )}
    </LongList>
  );
}
