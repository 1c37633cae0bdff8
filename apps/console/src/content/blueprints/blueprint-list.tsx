import { Anchor, Button, Text } from '@mantine/core';
import { Plus, SlidersHorizontal, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { listBlueprints, putBlueprint, type BlueprintView } from '#contract/retrieval';
import { useList } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Dialog } from '../../forms/dialog';
import { Empty } from '../../ui/empty';
import { ListTable, type Column } from '../../ui/list-table';
import { Page } from '../../ui/page';
import { path } from '../../ui/paths';
import { Time } from '../../ui/time';
import { BlueprintForm } from './blueprint-page';
import { ImportForm } from './import-form';

const COLUMNS: Column<BlueprintView>[] = [
  {
    title: 'Title',
    cell: ({ code, title }) => (
      <>
        <Anchor component={Link} to={path`/content/blueprints/${code}`} fw={500}>
          {title}
        </Anchor>
        <Text size="xs" c="dimmed">
          {code}
        </Text>
      </>
    ),
  },
  { title: 'Types', cell: ({ types }) => types.join(', ') || 'All' },
  { title: 'Filters', width: 90, right: true, cell: ({ filters }) => filters.length },
  { title: 'Boosts', width: 90, right: true, cell: ({ boosts }) => boosts.length },
  { title: 'Changed', width: 170, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function BlueprintList(): ReactNode {
  const [params, setParams] = useSearchParams();
  const list = useList(listBlueprints, {});
  const writer = useMay()(putBlueprint);
  if (writer && params.has('new')) return <BlueprintForm />;
  const actions = writer && (
    <>
      <Button component={Link} to="?import" variant="default" leftSection={<Upload />}>
        Import from Liferay
      </Button>
      <Button component={Link} to="?new" leftSection={<Plus />}>
        New blueprint
      </Button>
    </>
  );
  const empty = (
    <Empty icon={SlidersHorizontal} title="No blueprints yet">
      {writer ? 'Make one' : 'A builder can make one'} to keep a search to current policies, say, or to put official
      documents first.
    </Empty>
  );
  return (
    <Page title="Blueprints" description="A blueprint narrows and weights a search." actions={actions}>
      <ListTable label="Blueprints" list={list} keyOf={({ code }) => code} columns={COLUMNS} empty={empty} />
      {writer && params.has('import') && (
        <Dialog title="Import a blueprint from Liferay" onClose={() => setParams({})}>
          <ImportForm />
        </Dialog>
      )}
    </Page>
  );
}
