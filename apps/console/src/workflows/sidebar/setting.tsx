import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { listDelegates, splitAtPlaceholders } from '#contract/workflows';
import { distinct } from '#kernel';
import { useList } from '../../api/hooks';
import { useDesign, useScope } from '../draft/design';
import { AddButton } from '../fields/add-button';
import { labelFor, type FieldProps, type Schema } from '../fields/field';
import { JsonField } from '../fields/json-field';
import { ParamsField } from '../fields/params-field';
import { AgentPicker, DelegatePicker, ModelPicker, RetrieverField, SecretPicker, ToolsField } from '../fields/pickers';
import { kindOf, Parts, SchemaField } from '../fields/schema-field';
import { NamesContext, TemplateField } from '../fields/template-field';
import { VariablesField } from '../fields/variables-field';
import { withNode } from '../model/edits';
import { listOf, nodeIn, parsed, textOf, typeOf, type Flow, type FlowNode } from '../model/flow';
import { namesIn, referencesFor, variablesFor } from '../model/variables';
import { LABELS } from './sections';

const OWN_CONTROLS: Partial<Record<string, (props: FieldProps) => ReactNode>> = {
  rag: RetrieverField,
  tools: ToolsField,
  model: ModelPicker,
  agent: AgentPicker,
  delegate: DelegatePicker,
  credential: (props) => <SecretPicker {...props} description="For a service that needs a key of its own" />,
  expression: (props) => (
    <TemplateField
      {...props}
      code
      minRows={3}
      description="CEL over the variables, giving a transition's name"
      placeholder={'amount > 100 ? "review" : "pay"'}
    />
  ),
};

const TEMPLATES: Partial<Record<string, { minRows: number; code?: boolean; placeholder?: string }>> = {
  prompt: { minRows: 4, placeholder: 'The instructions that the model follows' },
  userMessage: { minRows: 2, placeholder: 'Type {{ to use a variable' },
  url: { minRows: 1, code: true, placeholder: 'https://' },
  payload: { minRows: 4, code: true },
  instructions: { minRows: 3 },
};

interface Props {
  flow: Flow;
  node: FlowNode;
  name: string;
  schema: Schema;
}

/** One setting of a node, in the control that suits it. */
export function Setting({ flow, node, name, schema }: Props): ReactNode {
  const { agent, readOnly } = useDesign();
  const { change } = useScope();
  const type = typeOf(node);
  const inputs = agent?.inputVariables ?? [];
  const { data: delegates } = useList(
    listDelegates,
    {},
    { all: true, enabled: type === 'service' && name === 'params' },
  );
  const props: FieldProps = {
    label: LABELS.get(name) ?? labelFor(name, schema),
    description: schema.description?.replaceAll('`', ''),
    schema,
    value: node[name],
    onChange: (value) => change((now) => withNode(now, node.id, { [name]: value }), { key: `${node.id} ${name}` }),
  };

  // A task that declares nothing sees the run's input, so the first declaration must not take that away.
  const declaredBy = (each: FlowNode | undefined): unknown =>
    parsed(each?.inputVariables) ?? (type === 'task' ? inputs.map((input) => ({ name: input, type: 'string' })) : []);
  const declare = (variable: string): void =>
    change((now) => {
      const declared = declaredBy(nodeIn(now, node.id));
      if (!Array.isArray(declared) || namesIn(declared).includes(variable)) return now;
      // In a payload a value must not break the JSON around it.
      const added = { name: variable, type: name === 'payload' ? 'json' : 'string' };
      return withNode(now, node.id, { inputVariables: [...listOf(declared), added] });
    });
  const variables = { suggest: () => variablesFor(flow, node, inputs), onPick: declare };

  const template = TEMPLATES[name];
  if (template && kindOf(schema, props.value) === 'text') {
    const used = splitAtPlaceholders(textOf(props.value)).filter((_, index) => index % 2 === 1);
    const undeclared = distinct(used).filter((each) => !namesIn(declaredBy(node)).includes(each));
    return (
      <NamesContext value={variables}>
        <TemplateField {...props} {...template} />
        {!readOnly && undeclared.length > 0 && (
          <Group gap={0}>
            {undeclared.slice(0, 5).map((each) => (
              <AddButton key={each} onClick={() => declare(each)}>
                Declare {each}
              </AddButton>
            ))}
          </Group>
        )}
      </NamesContext>
    );
  }
  if (name === 'inputVariables')
    return <VariablesField {...props} known={variables.suggest().map((each) => each.name)} />;
  if (name === 'outputVariables') {
    const description = type === 'ai-decision' ? 'An AI Decision writes no variable' : props.description;
    return <VariablesField {...props} description={description} known={agent ? [agent.outputVariable] : []} />;
  }
  if (name === 'params') {
    const ofDelegate = delegates?.find(({ key }) => key === node.delegate)?.params;
    return (
      <NamesContext value={type === 'service' ? variables : { suggest: () => referencesFor(flow, node, inputs) }}>
        <ParamsField {...props} schema={ofDelegate ?? schema} />
      </NamesContext>
    );
  }
  const Own = OWN_CONTROLS[name];
  if (Own) return <Own {...props} />;
  if (schema.type !== 'array' && schema.type !== 'object') return <SchemaField {...props} />;
  return (
    <JsonField {...props} form="Form" fits={kindOf(schema, props.value) !== 'json'}>
      <Parts {...props} />
    </JsonField>
  );
}
