import type { ReactNode } from 'react';
import { lookOf } from './node-looks';

export function NodeIcon({ type, size = 28 }: { type: string; size?: number }): ReactNode {
  const { icon: Icon, color } = lookOf(type);
  const style = {
    display: 'grid',
    placeItems: 'center',
    flex: 'none',
    width: size,
    height: size,
    borderRadius: size / 4,
    background: `var(--mantine-color-${color}-light)`,
    color: `var(--mantine-color-${color}-text)`,
  };
  return (
    <span className="node-icon" style={style}>
      <Icon size={Math.round(size * 0.57)} />
    </span>
  );
}
