import { Group, Stack, Text, TextInput } from '@mantine/core';
import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isEmpty, spellingIn } from '#contract/workflows';
import { isObject } from '#kernel';
import { IconButton } from '../../ui/icon-button';
import { fieldsOf, parsed, withFields } from '../model/flow';
import { AddButton } from './add-button';
import { labelFor, propertiesOf, type FieldProps } from './field';
import { JsonField, JsonText } from './json-field';
import { BlueprintPicker, DataSourcesPicker, ModelPicker, SecretPicker } from './pickers';
import { SchemaField } from './schema-field';
import { TemplateField } from './template-field';

const PICKERS = new Map<string, (props: FieldProps) => ReactNode>([
  ['model', ModelPicker],
  ['credential', SecretPicker],
  ['blueprint', BlueprintPicker],
]);

function Param({ name, ...props }: FieldProps & { name: string }): ReactNode {
  const { schema, value } = props;
  if (name === 'dataset_ids') return <DataSourcesPicker {...props} />;
  if (schema.type !== 'string' || schema.enum || typeof (value ?? '') !== 'string') return <SchemaField {...props} />;
  const Picker = PICKERS.get(name);
  return Picker ? <Picker {...props} /> : <TemplateField {...props} minRows={/prompt|template/.test(name) ? 3 : 1} />;
}

function NewParam({
  isTaken,
  onAdd,
}: {
  isTaken: (name: string) => boolean;
  onAdd: (name: string) => void;
}): ReactNode {
  const [typed, setTyped] = useState<string>();
  if (typed === undefined) return <AddButton onClick={() => setTyped('')}>Add parameter</AddButton>;
  const name = typed.trim();
  const finish = (): void => {
    if (isTaken(name)) return;
    if (name) onAdd(name);
    setTyped(undefined);
  };
  return (
    <TextInput
      size="xs"
      autoFocus
      aria-label="The new parameter's name"
      placeholder="Its name, then Enter"
      value={typed}
      error={isTaken(name) && 'There is one of this name'}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onKeyDown={(event) => event.key === 'Enter' && finish()}
      onBlur={finish}
    />
  );
}

/** The params that the schema knows have fields of their own, and any other is a row. */
export function ParamsField(props: FieldProps): ReactNode {
  const written = parsed(props.value) ?? {};
  const params = new Map(Object.entries(fieldsOf(written)));
  const known = propertiesOf(props.schema).map(([name, schema]) => ({
    name,
    schema,
    key: spellingIn([...params.keys()], name) ?? name,
  }));
  const others = [...params].filter(([name]) => !known.some(({ key }) => key === name));
  const put = (name: string, value: unknown): void => {
    const next = withFields(fieldsOf(written), { [name]: value });
    props.onChange(isEmpty(next) ? undefined : next);
  };
  return (
    <JsonField {...props} form={known.length > 0 ? 'Form' : 'Rows'} fits={isObject(written)}>
      {known.map(({ name, schema, key }) => (
        <Param
          key={name}
          {...{ name, schema }}
          label={labelFor(name, schema)}
          description={schema.description}
          value={params.get(key)}
          onChange={(value) => put(key, value)}
        />
      ))}
      {others.map(([name, value]) => (
        <Stack key={name} gap={0}>
          <Group justify="space-between" wrap="nowrap">
            <Text ff="monospace" size="xs" truncate>
              {name}
            </Text>
            <IconButton label={`Remove ${name}`} icon={X} size="sm" onClick={() => put(name, undefined)} />
          </Group>
          <OtherParam label={name} value={value} onChange={(next) => put(name, next ?? '')} />
        </Stack>
      ))}
      {props.schema.additionalProperties !== false && (
        <NewParam isTaken={(name) => params.has(name)} onAdd={(name) => put(name, '')} />
      )}
    </JsonField>
  );
}

/** One that began as JSON stays in that editor while it is half typed. */
function OtherParam(props: Omit<FieldProps, 'schema'>): ReactNode {
  const [wasText] = useState(typeof props.value === 'string');
  return wasText && typeof props.value === 'string' ? (
    <TemplateField {...props} hideLabel />
  ) : (
    <JsonText {...props} hideLabel />
  );
}
