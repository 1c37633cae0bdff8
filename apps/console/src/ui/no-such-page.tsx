import { Button } from '@mantine/core';
import { Compass } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Empty } from './empty';
import { Page } from './page';

export function NoSuchPage(): ReactNode {
  const home = (
    <Button component={Link} to="/">
      Go to the start
    </Button>
  );
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address" action={home}>
        Check the link, or choose a screen from the menu.
      </Empty>
    </Page>
  );
}
