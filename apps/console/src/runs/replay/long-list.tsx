import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, type ReactNode } from 'react';
import classes from './replay.module.css';

const ROW_HEIGHT = 34;
const OVERSCAN = 2;

interface Props<Item> {
  label: string;
  items: readonly Item[];
  /** The index that is kept in sight. */
  current: number;
  /** Stays at the top. */
  head: ReactNode;
  children: (item: Item) => ReactNode;
}

/** Draws only the rows that are in sight. */
export function LongList<Item>({ label, items, current, head, children }: Props<Item>): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: OVERSCAN,
    useFlushSync: false,
  });
  useEffect(() => {
    if (current >= 0) rows.scrollToIndex(current);
  }, [current, rows]);
  const inSight = rows.getVirtualItems();
  // A row that leaves hands its elements to one that comes, which is cheaper than making them.
  const slots = Math.ceil((rows.scrollRect?.height ?? 0) / ROW_HEIGHT) + 2 * OVERSCAN + 2;
  return (
    <div className={classes.longList}>
      <div className={classes.listHead}>{head}</div>
      <div ref={frame} className={classes.listRows}>
        <ul aria-label={label} style={{ height: rows.getTotalSize() }}>
          {inSight.map(({ index, start }) => (
            <li
              key={index % slots}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              style={{ top: start, height: ROW_HEIGHT }}
            >
              {children(items[index] as Item)}
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
