import { useReactFlow, useStore } from '@xyflow/react';
import { useEffect, useRef, type ReactNode } from 'react';
import { FIT } from '../../graph/canvas';
import type { Drawing } from './drawing';

/** Below `least`, labels cannot be read. */
const ZOOM = { least: 0.45, close: 0.8 };

/** Shows the whole graph if it can then be read. Otherwise it goes close, and keeps the node `focus` in sight. */
export function Camera({ drawing, focus }: { drawing: Drawing; focus: string | undefined }): ReactNode {
  const flow = useReactFlow();
  const [width, height] = [useStore((state) => state.width), useStore((state) => state.height)];
  const framed = useRef('');
  useEffect(() => {
    const { nodes, size } = drawing;
    const [first] = nodes.values();
    if (!first || !width || !height) return;
    const place = (nodes.get(focus ?? '') ?? first).position;
    const [x, y] = [place.x + size.width / 2, place.y + size.height / 2];
    if (framed.current !== `${width} ${height}`) {
      framed.current = `${width} ${height}`;
      const whole = flow.getNodesBounds([...nodes.keys()]);
      const fits = Math.min(width / whole.width, height / whole.height) >= ZOOM.least * (1 + FIT.padding);
      void (fits ? flow.fitView(FIT) : flow.setCenter(x, y, { zoom: ZOOM.close }));
      return;
    }
    const view = flow.getViewport();
    const [left, top] = [x * view.zoom + view.x, y * view.zoom + view.y];
    const inSight = left > 0 && left < width && top > 0 && top < height;
    if (focus !== undefined && !inSight) void flow.setCenter(x, y, { zoom: view.zoom });
  }, [flow, drawing, focus, width, height]);
  return null;
}
