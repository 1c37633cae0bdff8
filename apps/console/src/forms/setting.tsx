import { Button, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';
import type { OutputOf, Permission, RoutedOperation } from '#kernel';
import { call } from '../api/client';
import { hasCode } from '../api/problem';
import type { Input } from '../api/request';
import { useMay } from '../api/session';
import { useParameter } from '../ui/address';
import { Loaded } from '../ui/loaded';
import { Panel } from '../ui/panel';
import type { Editing } from './form-dialog';

interface Props<O extends RoutedOperation> {
  title: string;
  description: string;
  read: O;
  input: Input<O>;
  write: { permission: Permission };
  dialog: ComponentType<Editing<OutputOf<O>>>;
  /** For a setting that may not exist: what holds then, and the words of the button that makes it. */
  unset?: { text: string; action: string };
  actions?: (item: OutputOf<O>) => ReactNode;
  children: (item: OutputOf<O>) => ReactNode;
}

/** A thing of which there is one: how it stands, and the dialog that changes it. */
export function Setting<O extends RoutedOperation>(props: Props<O>): ReactNode {
  const { title, description, read, input, write, dialog: Editor, unset, actions, children } = props;
  const editable = useMay()(write);
  const [editing, edit] = useParameter('edit');
  const name = title.toLowerCase().replaceAll(' ', '-');
  const query = useQuery({
    queryKey: [read.name, input, 'if set'],
    queryFn: async ({ signal }): Promise<{ item?: OutputOf<O> }> => {
      try {
        return { item: await call(read, input, signal) };
      } catch (error) {
        if (unset && hasCode(error, 'not-found')) return {};
        throw error;
      }
    },
  });
  const item = query.data?.item;
  const buttons = query.data && editable && (
    <>
      {item !== undefined && actions?.(item)}
      <Button variant="default" onClick={() => edit(name)}>
        {item === undefined ? unset?.action : 'Edit'}
      </Button>
    </>
  );
  return (
    <Panel title={title} description={description} actions={buttons}>
      <Loaded query={query}>{() => (item === undefined ? <Text>{unset?.text}</Text> : children(item))}</Loaded>
      {query.data && editable && editing === name && <Editor item={item} onClose={() => edit(null)} />}
    </Panel>
  );
}
