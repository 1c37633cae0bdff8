import { useReactFlow, useStoreApi } from '@xyflow/react';
import { useMemo } from 'react';
import { NODE_SIZE, type Point } from '../../graph/layout';

export interface Viewport {
  /** Where a node would stand in the middle of what is seen. */
  middle: () => Point;
  /** Pans as little as it takes to show a node at this position. */
  reveal: (position: Point) => void;
}

const MARGIN = 48;

export function useViewport(): Viewport {
  const store = useStoreApi();
  const { setViewport } = useReactFlow();
  return useMemo(
    () => ({
      middle() {
        const { width, height, transform } = store.getState();
        const [x, y, zoom] = transform;
        return {
          x: Math.round((width / 2 - x) / zoom - NODE_SIZE.width / 2),
          y: Math.round((height / 2 - y) / zoom - NODE_SIZE.height / 2),
        };
      },
      reveal(position) {
        const { width, height, transform } = store.getState();
        const [x, y, zoom] = transform;
        const within = (now: number, at: number, size: number, room: number): number =>
          Math.max(Math.min(now, room - MARGIN - (at + size) * zoom), MARGIN - at * zoom);
        void setViewport({
          x: within(x, position.x, NODE_SIZE.width, width),
          y: within(y, position.y, NODE_SIZE.height, height),
          zoom,
        });
      },
    }),
    [store, setViewport],
  );
}
