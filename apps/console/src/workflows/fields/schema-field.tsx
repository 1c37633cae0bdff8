import {
  Box,
  Checkbox,
  Group,
  Input,
  MultiSelect,
  NativeSelect,
  NumberInput,
  Paper,
  Stack,
  TagsInput,
  Text,
  Textarea,
} from '@mantine/core';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { isEmpty } from '#contract/workflows';
import { isObject } from '#kernel';
import { IconButton } from '../../ui/icon-button';
import { RolesInput } from '../../ui/roles-input';
import { fieldsOf, listOf, parsed, textOf, withFields } from '../model/flow';
import { AddButton } from './add-button';
import { itemsOf, labelFor, propertiesOf, type FieldProps, type Schema } from './field';
import { JsonText } from './json-field';
import { Locked } from './locked';

/** A control for the value is chosen by this. A value that it could not show whole is edited as JSON. */
export function kindOf(
  schema: Schema,
  written: unknown,
): 'choice' | 'text' | 'number' | 'flag' | 'words' | 'list' | 'fields' | 'json' {
  const types: unknown[] = [schema.type ?? schema.anyOf?.map(({ type }) => type)].flat();
  const value = types.includes('string') ? (written ?? undefined) : parsed(written);
  const is = (type: string): boolean => value === undefined || typeof value === type;
  if (schema.enum && is('string')) return 'choice';
  if (types.includes('string')) return is('string') || (types.includes('number') && is('number')) ? 'text' : 'json';
  if (types.includes('integer') || types.includes('number')) return is('number') ? 'number' : 'json';
  if (types.includes('boolean')) return is('boolean') ? 'flag' : 'json';
  if (schema.properties) return value === undefined || isObject(value) ? 'fields' : 'json';
  if (!types.includes('array') || !Array.isArray(value ?? [])) return 'json';
  if (itemsOf(schema).properties) return listOf(value).every(isObject) ? 'list' : 'json';
  return listOf(value).every((each) => typeof each === 'string') ? 'words' : 'json';
}

function Fields({ schema, value, onChange }: Omit<FieldProps, 'label'>): ReactNode {
  const fields = fieldsOf(parsed(value));
  // One without a type is not the author's to edit, like what an import keeps.
  const shown = propertiesOf(schema).filter(([, property]) => property.type ?? property.anyOf);
  return shown.map(([name, property]) => (
    <SchemaField
      key={name}
      label={labelFor(name, property)}
      description={property.description}
      schema={property}
      value={fields[name]}
      onChange={(next) => {
        const changed = withFields(fields, { [name]: next });
        onChange(isEmpty(changed) ? undefined : changed);
      }}
    />
  ));
}

function List({ label, schema, value, onChange }: FieldProps): ReactNode {
  const items = listOf(parsed(value));
  const one = label.replace(/s$/, '');
  const put = (next: unknown[]): void => onChange(next.length > 0 ? next : undefined);
  return (
    <>
      {items.map((item, index) => (
        <Paper key={index} withBorder p="xs" pt={4} role="group" aria-label={`${one} ${index + 1}`}>
          <Group justify="space-between" mb={4}>
            <Text size="xs" c="dimmed" fw={600}>
              {one} {index + 1}
            </Text>
            <IconButton
              label={`Remove ${one.toLowerCase()} ${index + 1}`}
              icon={X}
              onClick={() => put(items.toSpliced(index, 1))}
            />
          </Group>
          <Stack gap="xs">
            <Fields schema={itemsOf(schema)} value={item} onChange={(next) => put(items.with(index, next ?? {}))} />
          </Stack>
        </Paper>
      ))}
      <AddButton onClick={() => put([...items, {}])}>Add {one.toLowerCase()}</AddButton>
    </>
  );
}

/** The controls within a list or an object, without a label of their own. */
export const Parts = (props: FieldProps): ReactNode =>
  props.schema.type === 'array' ? <List {...props} /> : <Fields {...props} />;

function Control(props: FieldProps): ReactNode {
  const { label, description, schema, value, onChange } = props;
  const named = { label, description: description?.replaceAll('`', '') };
  const fallback = schema.default as string | number | undefined;
  switch (kindOf(schema, value)) {
    case 'choice': {
      const choices = (schema.enum ?? []).map(String);
      const chosen = textOf(value ?? fallback);
      const data = choices.includes(chosen) ? choices : [chosen, ...choices];
      return (
        <NativeSelect
          {...named}
          data={data}
          value={chosen}
          onChange={(event) => onChange(event.currentTarget.value || undefined)}
        />
      );
    }
    case 'text':
      return (
        <Textarea
          {...named}
          autosize
          value={typeof value === 'number' ? value : textOf(value)}
          onChange={(event) => onChange(event.currentTarget.value || undefined)}
        />
      );
    case 'number':
      return (
        <NumberInput
          {...named}
          hideControls
          allowDecimal={schema.type !== 'integer'}
          placeholder={fallback?.toString()}
          value={(parsed(value) as number | undefined) ?? ''}
          onChange={(next) => onChange(next === '' || Number.isNaN(Number(next)) ? undefined : Number(next))}
        />
      );
    case 'flag': {
      const usual = schema.default === true;
      return (
        <Checkbox
          {...named}
          checked={(parsed(value) ?? usual) === true}
          onChange={({ currentTarget: { checked } }) => onChange(checked === usual ? undefined : checked)}
        />
      );
    }
    case 'words': {
      const words = {
        ...named,
        value: listOf(parsed(value) ?? schema.default) as string[],
        onChange: (next: string[]) => onChange(next.length > 0 ? next : undefined),
      };
      const choices = itemsOf(schema).enum?.map(String);
      if (choices) return <MultiSelect {...words} data={choices} />;
      return label === 'Roles' ? <RolesInput {...words} /> : <TagsInput {...words} placeholder="Type, then Enter" />;
    }
    case 'list':
    case 'fields':
      return (
        <Input.Wrapper {...named} labelElement="div" role="group" aria-label={label}>
          <Box mt={6} pl="sm" style={{ borderLeft: '2px solid var(--line)' }}>
            <Locked>
              <Parts {...props} />
            </Locked>
          </Box>
        </Input.Wrapper>
      );
    case 'json':
      return <JsonText {...named} value={value} onChange={onChange} />;
  }
}

/** Any setting, drawn from its JSON Schema. */
export function SchemaField(props: FieldProps): ReactNode {
  return (
    <Locked>
      <Control {...props} />
    </Locked>
  );
}
