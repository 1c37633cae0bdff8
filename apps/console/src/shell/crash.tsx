import { Button } from '@mantine/core';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { messageOf } from '#kernel';
import { Empty } from '../ui/empty';

/** Also met after an upgrade, when the files of the page that is open are gone. */
export function Crash(): ReactNode {
  const error = useRouteError();
  return (
    <Empty
      icon={TriangleAlert}
      title="This screen could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      {messageOf(error)}
    </Empty>
  );
}
