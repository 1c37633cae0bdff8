import { Button, Group, Radio, SimpleGrid, Stack, Switch, TagsInput, Text, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { getAgent, putAgent, type Agent } from '#contract/agents';
import { listDataSources } from '#contract/retrieval';
import { call } from '../api/client';
import { useCommand, useList } from '../api/hooks';
import { fieldErrors, hasCode } from '../api/problem';
import { useMay } from '../api/session';
import { FormBar } from '../forms/form-bar';
import { codeFrom } from '../forms/naming';
import { useLeaveWarning } from '../forms/use-leave-warning';
import { Panel } from '../ui/panel';
import { path } from '../ui/paths';
import { RolesInput } from '../ui/roles-input';
import { tellError } from '../ui/tell';

type Values = Pick<
  Agent,
  'code' | 'title' | 'inputVariables' | 'outputVariable' | 'dataSources' | 'roles' | 'active'
> & { description: string };

const NEW: Values = {
  code: '',
  title: '',
  description: '',
  inputVariables: ['request'],
  outputVariable: 'response',
  dataSources: [],
  roles: null,
  active: true,
};

function valuesOf({
  code,
  title,
  description,
  inputVariables,
  outputVariable,
  dataSources,
  roles,
  active,
}: Agent): Values {
  return { code, title, description: description ?? '', inputVariables, outputVariable, dataSources, roles, active };
}

/** Without an agent, it makes one. */
export function AgentForm({ agent, readOnly }: { agent?: Agent; readOnly: boolean }): ReactNode {
  const navigate = useNavigate();
  const form = useForm({ initialValues: agent ? valuesOf(agent) : NEW });
  // The version that the form began from, which a later read must not move.
  const [version, setVersion] = useState(agent?.version ?? 0);
  const [notice, setNotice] = useState<string>();
  const { data: sources = [] } = useList(listDataSources, {}, { all: true, enabled: useMay()(listDataSources) });
  useLeaveWarning(form);

  /** Takes a colleague's version, with the fields that were changed here laid over it. */
  async function catchUp(code: string): Promise<void> {
    const latest = await call(getAgent, { code });
    const mine = Object.entries(form.getValues()).filter(([name]) => form.isDirty(name));
    form.setValues({ ...valuesOf(latest), ...Object.fromEntries(mine) });
    form.resetDirty(valuesOf(latest));
    setVersion(latest.version);
    setNotice(
      'A colleague has changed this agent meanwhile. The form now has their changes and yours: look it over, then save again',
    );
  }

  const save = useCommand(putAgent, {
    done: agent ? 'The agent is saved' : 'The agent is made',
    async onSuccess(saved) {
      setVersion(saved.version);
      form.setValues(valuesOf(saved));
      form.resetDirty(valuesOf(saved));
      if (!agent) await navigate(path`/agents/${saved.code}`, { replace: true });
    },
    onError(error) {
      if (!hasCode(error, 'version-mismatch')) form.setErrors(fieldErrors(error));
      else if (agent) catchUp(agent.code).catch(tellError);
      else form.setFieldError('code', 'Another agent has this code');
    },
  });
  const submit = form.onSubmit(({ code, description, outputVariable, ...rest }) => {
    setNotice(undefined);
    save.mutate({
      ...rest,
      code: code.trim(),
      outputVariable: outputVariable.trim(),
      description: description || null,
      ifMatch: String(version),
    });
  });
  const { roles, title, code } = form.values;
  const field = (name: keyof Values) => ({ ...form.getInputProps(name), readOnly });
  const isShownInForm =
    hasCode(save.error, 'version-mismatch') || Object.keys(fieldErrors(save.error)).some((name) => name in NEW);

  return (
    <form onSubmit={submit}>
      <Stack gap="lg">
        <Panel title="Details">
          <SimpleGrid cols={2}>
            <TextInput
              label="Title"
              description="What users see"
              required={!readOnly}
              autoFocus={!agent}
              {...field('title')}
              onChange={({ currentTarget: { value } }) => {
                form.setFieldValue('title', value);
                if (!agent && code === codeFrom(title)) form.setFieldValue('code', codeFrom(value));
              }}
            />
            <TextInput
              label="Code"
              description="Its external reference code, which stays as it is"
              required={!agent}
              {...field('code')}
              readOnly={Boolean(agent)}
              variant={agent && 'filled'}
            />
          </SimpleGrid>
          <Textarea label="Description" autosize minRows={2} {...field('description')} />
        </Panel>
        <Panel title="Input and output">
          <SimpleGrid cols={2}>
            <TagsInput
              label="Input Variables"
              description="The values that it receives. A chat fills the first"
              {...field('inputVariables')}
            />
            <TextInput
              label="Output Variable"
              description="The value that its workflow returns"
              required={!readOnly}
              {...field('outputVariable')}
            />
          </SimpleGrid>
          <TagsInput
            label="Data sources"
            description="Every LLM and AI Decision node searches them, as the user who runs the agent"
            placeholder={readOnly || form.values.dataSources.length > 0 ? undefined : 'None'}
            data={sources.map((source) => source.code)}
            {...field('dataSources')}
          />
        </Panel>
        <Panel title="Access">
          <Radio.Group
            label="Who may run it"
            value={roles ? 'roles' : 'all'}
            readOnly={readOnly}
            onChange={(who) => form.setFieldValue('roles', who === 'all' ? null : [])}
          >
            <Group mt={8}>
              <Radio value="all" label="Every user" />
              <Radio value="roles" label="Only these roles" />
            </Group>
          </Radio.Group>
          {roles && <RolesInput label="Roles" description="With none, nobody may" {...field('roles')} value={roles} />}
          <Switch
            label="Active"
            description="An inactive agent cannot be started"
            disabled={readOnly}
            {...form.getInputProps('active', { type: 'checkbox' })}
          />
        </Panel>
        {!readOnly && (
          <FormBar error={notice ?? (isShownInForm ? undefined : save.error)}>
            {agent && form.isDirty() && <Text c="dimmed">Not saved yet</Text>}
            <Button type="submit" loading={save.isPending}>
              {agent ? 'Save' : 'Create agent'}
            </Button>
          </FormBar>
        )}
      </Stack>
    </form>
  );
}
