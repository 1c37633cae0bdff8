import { Group, Input, SegmentedControl, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { CodeEditor } from '../../ui/code-editor';
import { asText } from '../../ui/json';
import { useDesign } from '../draft/design';
import { parsed, same } from '../model/flow';
import type { FieldProps } from './field';
import { Locked } from './locked';

type Props = Omit<FieldProps, 'schema'> & { placeholder?: string };

/** Text that does not parse is stored as it is typed, so that nothing is lost and the server can say what is wrong. */
export function JsonText({
  label,
  description,
  value,
  onChange,
  placeholder,
  hideLabel,
}: Props & { hideLabel?: boolean }): ReactNode {
  const { readOnly } = useDesign();
  const [typed, setTyped] = useState<string>();
  const text = typed !== undefined && same(parsed(typed), parsed(value)) ? typed : asText(parsed(value));
  const change = (next: string): void => {
    setTyped(next);
    onChange(parsed(next));
  };
  return (
    <CodeEditor
      {...{ label, description, placeholder, hideLabel }}
      minRows={2}
      value={text}
      onChange={readOnly ? undefined : change}
    />
  );
}

interface Twofold extends Props {
  /** The name of the other way to edit it. */
  form: 'Rows' | 'Form';
  /** Whether that way can show the value whole. */
  fits: boolean;
  children: ReactNode;
}

/** A setting that is edited with controls or as JSON. */
export function JsonField({ form, fits, children, ...field }: Twofold): ReactNode {
  const [wantsJson, setWantsJson] = useState(!fits);
  const isJson = wantsJson || !fits;
  return (
    <Stack gap={6} role="group" aria-label={field.label}>
      <div>
        <Group justify="space-between" wrap="nowrap">
          <Input.Label labelElement="div">{field.label}</Input.Label>
          <SegmentedControl
            size="xs"
            p={2}
            aria-label={`Edit ${field.label} as`}
            value={isJson ? 'JSON' : form}
            onChange={(way) => setWantsJson(way === 'JSON')}
            data={[{ value: form, label: form, disabled: !fits }, 'JSON']}
            styles={{ label: { paddingBlock: 0 } }}
          />
        </Group>
        {field.description && <Input.Description>{field.description}</Input.Description>}
      </div>
      {isJson ? <JsonText {...field} description={undefined} hideLabel /> : <Locked>{children}</Locked>}
    </Stack>
  );
}
