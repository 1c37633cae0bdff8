import { Badge, Group, Slider, Text } from '@mantine/core';
import { useCallbackRef } from '@mantine/hooks';
import { ChevronLeft, ChevronRight, Pause, Play, SkipForward } from 'lucide-react';
import { memo, useEffect, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { RunEventView } from '#contract/execution';
import { IconButton } from '../../ui/icon-button';
import { inWords, joined } from '../../ui/words';
import type { RunEvents } from '../use-run-events';
import { between, duration } from '../wording';
import type { Drawing } from './drawing';
import classes from './replay.module.css';

/** A short run plays an event at a time. A long one plays faster, and then in strides, so as to end within this time. */
const PLAY = { wholeMs: 20_000, slowestMs: 400, fastestMs: 50 };

interface ButtonsProps {
  playing: boolean;
  onToggle: () => void;
  onSkip: (by: number) => void;
}

const Buttons = memo(function Buttons({ playing, onToggle, onSkip }: ButtonsProps): ReactNode {
  return (
    <Group gap={2} wrap="nowrap">
      <IconButton label="Previous event" icon={ChevronLeft} onClick={() => onSkip(-1)} />
      <IconButton
        label={playing ? 'Pause' : 'Play'}
        icon={playing ? Pause : Play}
        variant="filled"
        color="indigo"
        radius="xl"
        size="lg"
        onClick={onToggle}
      />
      <IconButton label="Next event" icon={ChevronRight} onClick={() => onSkip(1)} />
      <IconButton label="Latest event" icon={SkipForward} onClick={() => onSkip(Infinity)} />
    </Group>
  );
});

interface Props {
  stream: RunEvents;
  event: RunEventView;
  drawing: Drawing;
  onMove: (at: number) => void;
}

export function TimeBar({ stream: { events, ended, reconnecting }, event, drawing, onMove }: Props): ReactNode {
  const [at, last] = [event.seq, events.length];
  const [playing, setPlaying] = useState(false);
  if (playing && at === last) setPlaying(false);
  useEffect(() => {
    if (!playing) return;
    const pause = Math.min(Math.max(PLAY.wholeMs / last, PLAY.fastestMs), PLAY.slowestMs);
    const timer = setTimeout(() => onMove(at + Math.ceil((last * pause) / PLAY.wholeMs - 1e-9)), pause);
    return () => clearTimeout(timer);
  }, [playing, at, last, onMove]);

  const go = (to: number): void => {
    setPlaying(false);
    onMove(to);
  };
  const skip = useCallbackRef((by: number) => go(at + by));
  const toggle = useCallbackRef(() => {
    if (at === last) onMove(1);
    setPlaying(!playing);
  });
  const onKeyDown = (pressed: KeyboardEvent): void => {
    const stride = Math.ceil(last / 10);
    if (pressed.key === ' ') toggle();
    else if (pressed.key === 'PageUp') skip(stride);
    else if (pressed.key === 'PageDown') skip(-stride);
    else return;
    pressed.preventDefault();
  };
  const what = joined(event.node && (drawing.nodes.get(event.node)?.label ?? event.node), inWords(event.type));
  const where = `Event ${at.toLocaleString()} of ${last.toLocaleString()}`;

  return (
    <div className={classes.timeBar}>
      <Buttons playing={playing} onToggle={toggle} onSkip={skip} />
      <div className={classes.track}>
        <Group justify="space-between" wrap="nowrap" gap="xs" mb={4} h={20}>
          <Text fw={500} truncate flex={1}>
            {what}
          </Text>
          {!ended && (
            <Badge role="status" variant="dot" color={reconnecting ? 'orange' : 'green'} flex="none">
              {reconnecting ? 'Reconnecting' : 'Live'}
            </Badge>
          )}
          <Text size="xs" c="dimmed" flex="none">
            {joined(where, `+${duration(between(events[0]?.at ?? event.at, event.at))}`)}
          </Text>
        </Group>
        <div onKeyDown={onKeyDown}>
          <Slider
            thumbLabel="Time"
            thumbValueText={`${where}: ${what}`}
            label={null}
            size="sm"
            thumbSize={16}
            min={1}
            max={Math.max(last, 2)}
            value={at}
            onChange={go}
          />
        </div>
      </div>
    </div>
  );
}
