import { Accordion, Button, Checkbox, Group, Stack, Text, Textarea, TextInput } from '@mantine/core';
import { Copy, Maximize2, Trash2 } from 'lucide-react';
import { use, useState, type ReactNode } from 'react';
import { NodeIcon } from '../../graph/node-icon';
import { lookOf } from '../../graph/node-looks';
import { IconButton } from '../../ui/icon-button';
import { useActions } from '../canvas/use-actions';
import { useDesign, useScope } from '../draft/design';
import { RemarksContext, type Remark } from '../draft/remarks';
import { propertiesOf, type Schema } from '../fields/field';
import { JsonField } from '../fields/json-field';
import { Locked } from '../fields/locked';
import { renamed, withNode } from '../model/edits';
import { nodeIn, parsed, textOf, typeOf, type Flow, type FlowNode } from '../model/flow';
import { Exits } from './exits';
import { Heading } from './heading';
import { RemarkList, SeverityIcon } from './remark-list';
import { sectionsOf } from './sections';
import { Setting } from './setting';

interface Props {
  flow: Flow;
  node: FlowNode;
}

/** It takes effect when the field is left, as half an id could be another node's. */
function IdField({ flow, node }: Props): ReactNode {
  const { change } = useScope();
  const [typed, setTyped] = useState(node.id);
  const id = typed.trim();
  const error =
    id === node.id ? undefined : !id ? 'A node needs an id' : nodeIn(flow, id) && 'Another node has this id';
  const finish = (): void => {
    if (id !== node.id && !error)
      change((now) => renamed(now, new Map([[node.id, id]])), { selection: { nodes: [id], transitions: [] } });
  };
  return (
    <TextInput
      label="Id"
      description="What runs and references call it"
      value={typed}
      error={error}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onKeyDown={(event) => event.key === 'Enter' && finish()}
      onBlur={finish}
    />
  );
}

function Approval({ node }: Pick<Props, 'node'>): ReactNode {
  const { change } = useScope();
  const value = parsed(node.approval);
  const onChange = (approval: unknown): void =>
    change((now) => withNode(now, node.id, { approval }), { key: `${node.id} approval` });
  return (
    <JsonField
      label="Approval"
      form="Form"
      fits={typeof (value ?? false) === 'boolean'}
      placeholder='{"roles": ["finance"]}'
      {...{ value, onChange }}
    >
      <Checkbox
        label="Ask the run's user before each call"
        checked={value === true}
        onChange={() => onChange(value ? undefined : true)}
      />
    </JsonField>
  );
}

/** It becomes part of an element's id. */
const keyOf = (title: string): string => title.replaceAll(' ', '-');

function Section({
  title,
  remarks = [],
  children,
}: {
  title: string;
  remarks?: Remark[];
  children: ReactNode;
}): ReactNode {
  return (
    <Accordion.Item value={keyOf(title)}>
      <Accordion.Control>
        <Group gap={8} fz="sm" fw={600}>
          {title}
          {remarks[0] && <SeverityIcon severity={remarks[0].severity} />}
        </Group>
      </Accordion.Control>
      <Accordion.Panel>
        <Stack gap="sm">{children}</Stack>
      </Accordion.Panel>
    </Accordion.Item>
  );
}

function settingsOf(type: string, schema: Schema, isAttached: boolean): Map<string, Schema> {
  const settings = new Map(propertiesOf(schema));
  // A group's inside is drawn, its own params are never read, and a tool is named in its params.
  for (const name of type === 'ai-agent' ? ['workflow', 'params'] : ['tool']) settings.delete(name);
  if (type === 'agent' && !isAttached) settings.delete('inputVariables');
  if (isAttached && !settings.has('params'))
    settings.set('params', {
      type: 'object',
      description: 'Input variables that are pinned: the model cannot set them',
    });
  return settings;
}

export function NodeForm({ flow, node }: Props): ReactNode {
  const { nodeTypes, readOnly } = useDesign();
  const { change, open, groups, prefix } = useScope();
  const { duplicate, remove } = useActions();
  const type = typeOf(node);
  const isTool = flow.transitions.some(({ to, kind }) => to === node.id && kind === 'tool');
  const settings = settingsOf(type, nodeTypes.find((each) => each.type === type)?.settings ?? {}, isTool);
  const sections = sectionsOf(type, [...settings.keys()]);
  const remarks = (use(RemarksContext) ?? []).filter((remark) => remark.node === prefix + node.id);
  const fieldOf = ({ field = '' }: Remark): string => field.replace(/[.[].*/, '');
  const about = (...fields: string[]): Remark[] => remarks.filter((remark) => fields.includes(fieldOf(remark)));
  const text = (name: string) => ({
    value: textOf(node[name]),
    onChange: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      change((now) => withNode(now, node.id, { [name]: value || undefined }), { key: `${node.id} ${name}` }),
  });
  const [first] = sections;
  return (
    <>
      <Heading icon={<NodeIcon type={type} />} title={lookOf(type).title}>
        {!readOnly && <IconButton label="Duplicate node" icon={Copy} onClick={duplicate} />}
        {!readOnly && <IconButton label="Delete node" icon={Trash2} onClick={remove} />}
      </Heading>
      <Stack gap="xs" px="md" pb="md" style={{ borderBottom: '1px solid var(--line)' }}>
        <Locked>
          <TextInput label="Label" placeholder={node.id} {...text('label')} />
        </Locked>
        <RemarkList remarks={remarks.filter((remark) => !settings.has(fieldOf(remark)))} />
        {type === 'ai-agent' && (
          <Button variant="light" leftSection={<Maximize2 size={14} />} onClick={() => open([...groups, node.id])}>
            Open group
          </Button>
        )}
      </Stack>
      <Accordion
        multiple
        order={3}
        keepMounted={false}
        defaultValue={['Transitions', ...(first && first.title !== 'Actions' ? [first.title] : [])].map(keyOf)}
        styles={{ item: { borderColor: 'var(--line)' }, label: { paddingBlock: 10 }, content: { paddingTop: 2 } }}
      >
        {sections.map(({ title, fields, note }) => (
          <Section key={title} title={title} remarks={about(...fields)}>
            {note && <Text c="dimmed">{note}</Text>}
            {fields.map((name) => (
              <Stack key={name} gap={6}>
                <Setting {...{ flow, node, name }} schema={settings.get(name) ?? {}} />
                <RemarkList remarks={about(name)} />
              </Stack>
            ))}
          </Section>
        ))}
        {isTool && type !== 'task' && (
          <Section title="Approval">
            <Approval node={node} />
          </Section>
        )}
        <Section title="Transitions">
          <Exits flow={flow} node={node} />
        </Section>
        <Section title="Details">
          <Locked>
            <IdField flow={flow} node={node} />
            <Textarea
              label="Description"
              description={isTool && 'The model chooses its tools by this'}
              autosize
              minRows={2}
              {...text('description')}
            />
          </Locked>
        </Section>
      </Accordion>
    </>
  );
}
