// Settings that name something of the tenant's. Any text is taken, since the thing may be made later.
import { Autocomplete, Checkbox, TagsInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { listAgents } from '#contract/agents';
import { listModelProviders, listSecrets } from '#contract/identity';
import { listBlueprints, listDataSources } from '#contract/retrieval';
import { IMAGE_TOOL, listDelegates } from '#contract/workflows';
import { useList } from '../../api/hooks';
import { fieldsOf, listOf, parsed, same, textOf, withFields } from '../model/flow';
import type { FieldProps } from './field';
import { JsonField } from './json-field';
import { Locked } from './locked';
import { kindOf, SchemaField } from './schema-field';

const ALL = { all: true };
const codes = (items: { code: string }[] = []): string[] => items.map(({ code }) => code);

function Suggesting({
  label,
  description,
  value,
  onChange,
  data,
  placeholder,
}: Omit<FieldProps, 'schema'> & { data: string[]; placeholder?: string }): ReactNode {
  return (
    <Locked>
      <Autocomplete
        {...{ label, description, data, placeholder }}
        limit={50}
        value={textOf(value)}
        onChange={(text) => onChange(text || undefined)}
      />
    </Locked>
  );
}

export const AgentPicker = (props: FieldProps): ReactNode => (
  <Suggesting {...props} data={codes(useList(listAgents, {}, ALL).data)} />
);

export const SecretPicker = (props: FieldProps): ReactNode => (
  <Suggesting {...props} placeholder="None" data={codes(useList(listSecrets, {}, ALL).data)} />
);

export const BlueprintPicker = (props: Omit<FieldProps, 'schema'>): ReactNode => (
  <Suggesting {...props} placeholder="None" data={codes(useList(listBlueprints, {}, ALL).data)} />
);

export function ModelPicker(props: FieldProps): ReactNode {
  const providers = codes(useList(listModelProviders, {}, ALL).data).map((code) => `${code}/`);
  return (
    <Suggesting
      {...props}
      description="A name on the default provider, or provider/name"
      placeholder="The default model"
      data={providers}
    />
  );
}

export function DelegatePicker(props: FieldProps): ReactNode {
  const { data: delegates = [] } = useList(listDelegates, {}, ALL);
  const description = delegates.find(({ key }) => key === props.value)?.description;
  return (
    <Suggesting
      {...props}
      description={description}
      placeholder="javaDelegate#key"
      data={delegates.map(({ key }) => key)}
    />
  );
}

export function DataSourcesPicker(props: FieldProps): ReactNode {
  const { label, description, value, onChange } = props;
  const data = codes(useList(listDataSources, {}, ALL).data);
  if (kindOf(props.schema, value) !== 'words') return <SchemaField {...props} />;
  return (
    <Locked>
      <TagsInput
        {...{ label, description, data }}
        value={listOf(parsed(value)) as string[]}
        onChange={(next) => onChange(next.length > 0 ? next : undefined)}
      />
    </Locked>
  );
}

export function RetrieverField(props: FieldProps): ReactNode {
  const rag = parsed(props.value);
  const blueprint = fieldsOf(fieldsOf(rag).contentRetriever).blueprintExternalReferenceCode;
  const searching = (code: unknown): unknown => ({
    contentRetriever: withFields({ key: 'liferay' }, { blueprintExternalReferenceCode: code }),
  });
  const isOn = same(rag, searching(blueprint));
  const placeholder = '{"contentRetriever": {"key": "liferay", "blueprintExternalReferenceCode": "CODE"}}';
  return (
    <JsonField {...props} form="Form" fits={isOn || same(rag ?? {}, {})} placeholder={placeholder}>
      <Checkbox
        label="Search the library"
        description="Or the connected Liferay site, as the signed-in user. The agent's data sources are searched either way."
        checked={isOn}
        onChange={() => props.onChange(isOn ? undefined : searching(undefined))}
      />
      {isOn && (
        <BlueprintPicker
          label="Blueprint"
          description="Narrows the search"
          value={blueprint}
          onChange={(code) => props.onChange(searching(code))}
        />
      )}
    </JsonField>
  );
}

const DRAWING = [{ externalReferenceCode: IMAGE_TOOL, type: 'tool' }];

export function ToolsField(props: FieldProps): ReactNode {
  const tools = parsed(props.value) ?? [];
  const isOn = same(tools, DRAWING);
  return (
    <JsonField {...props} form="Form" fits={isOn || same(tools, [])} placeholder={JSON.stringify(DRAWING)}>
      <Checkbox
        label="Image generation"
        description="Works on an LLM node only"
        checked={isOn}
        onChange={() => props.onChange(isOn ? undefined : DRAWING)}
      />
    </JsonField>
  );
}
