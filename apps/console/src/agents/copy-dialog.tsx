import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { copyAgent, type Agent } from '#contract/agents';
import { FormDialog } from '../forms/form-dialog';
import { codeFrom, Naming, NAMING_RULES } from '../forms/naming';
import { path } from '../ui/paths';

export function CopyDialog({ original, onClose }: { original: Agent; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const title = `${original.title} copy`;
  return (
    <FormDialog
      title="Copy an agent"
      operation={copyAgent}
      initial={{ title, code: codeFrom(title) }}
      validate={NAMING_RULES}
      input={(values) => ({ source: original.code, ...values })}
      action="Copy agent"
      done="The agent is copied"
      onSaved={({ code }) => void navigate(path`/agents/${code}`)}
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <Text c="dimmed">The copy has the same settings and workflow, and is yours to change.</Text>
          <Naming title={getInputProps('title')} code={getInputProps('code')} creating />
        </>
      )}
    </FormDialog>
  );
}
