import { Anchor, Select, Stack, Switch, Text, TextInput } from '@mantine/core';
import { Trash2 } from 'lucide-react';
import { use, type ReactNode } from 'react';
import { IconButton } from '../../ui/icon-button';
import { useActions } from '../canvas/use-actions';
import { useDesign, useScope } from '../draft/design';
import { RemarksContext } from '../draft/remarks';
import { Locked } from '../fields/locked';
import { exitsOf, HAS_TOOLS, retargeted, withTransition } from '../model/edits';
import { labelOf, nodeIn, textOf, typeOf, type Fields, type Flow, type Transition } from '../model/flow';
import { choicesOf } from './exits';
import { Heading } from './heading';
import { RemarkList } from './remark-list';

export function TransitionForm({
  flow,
  index,
  transition,
}: {
  flow: Flow;
  index: number;
  transition: Transition;
}): ReactNode {
  const { readOnly } = useDesign();
  const { change, prefix } = useScope();
  const { remove, goTo } = useActions();
  const { from, to, kind } = transition;
  const source = nodeIn(flow, from);
  const isOnly = exitsOf(flow, from).length === 1;
  const put = (changes: Fields): void =>
    change((now) => withTransition(now, index, changes), { key: `transition ${index} ${Object.keys(changes).join()}` });
  const remarks = (use(RemarksContext) ?? []).filter(
    ({ node = prefix + from, field = '' }) => node === prefix + from && field.startsWith(`transitions[${index}]`),
  );
  return (
    <>
      <Heading title="Transition">
        {!readOnly && <IconButton label="Delete transition" icon={Trash2} onClick={remove} />}
      </Heading>
      <Stack px="md" pb="md" gap="sm">
        <Text c="dimmed" style={{ overflowWrap: 'anywhere' }}>
          From{' '}
          <Anchor component="button" onClick={() => goTo(prefix + from)}>
            {labelOf(source ?? { id: from })}
          </Anchor>
        </Text>
        <RemarkList remarks={remarks} />
        <Locked>
          {!kind && (
            <>
              <TextInput
                label="Name"
                description="What a model, a condition or an assignee chooses it by"
                placeholder={to}
                value={textOf(transition.name)}
                onChange={(event) => put({ name: event.currentTarget.value || undefined })}
              />
              <TextInput
                label="Label"
                description="Shown in place of the name"
                value={textOf(transition.label)}
                onChange={(event) => put({ label: event.currentTarget.value || undefined })}
              />
              <Switch
                my={4}
                label="Default"
                description={isOnly ? "A node's only transition is its default" : 'Taken when no other is chosen'}
                checked={isOnly || transition.default === true}
                disabled={isOnly}
                onChange={(event) => put({ default: event.currentTarget.checked || undefined })}
              />
            </>
          )}
          <Select
            label="To"
            searchable
            limit={50}
            allowDeselect={false}
            data={choicesOf(flow.nodes)}
            value={to}
            onChange={(id) => id !== null && change((now) => retargeted(now, index, id))}
          />
          {(HAS_TOOLS.has(typeOf(source)) || kind !== undefined) && (
            <Select
              label="Kind"
              allowDeselect={false}
              data={[
                { value: '', label: 'The next step' },
                { value: 'tool', label: 'A tool' },
                { value: 'subagent', label: 'A subagent' },
              ]}
              value={textOf(kind)}
              onChange={(next) => put({ kind: next === '' ? undefined : next })}
            />
          )}
        </Locked>
      </Stack>
    </>
  );
}
