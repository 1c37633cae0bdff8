import { Button, Group, Stack, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { testModelProvider, type ProviderCheck } from '#contract/execution';
import { useCommand } from '../../api/hooks';
import { Dialog } from '../../forms/dialog';
import { State } from '../../ui/cells';
import { Facts } from '../../ui/facts';
import { ProblemAlert } from '../../ui/problem-alert';

const CHECKS = { reply: 'A reply', tools: 'A tool call', structure: 'A structured answer' };

const outcome = ({ ok, message }: ProviderCheck): ReactNode => (
  <>
    <State color={ok ? 'green' : 'red'}>{ok ? 'Works' : 'Failed'}</State> {message}
  </>
);

export function TestDialog({ code, onClose }: { code: string; onClose: () => void }): ReactNode {
  const [model, setModel] = useState('');
  const test = useCommand(testModelProvider, { onError: () => undefined });
  return (
    <Dialog title={`Test ${code}`} onClose={onClose}>
      <Stack
        component="form"
        onSubmit={(event) => {
          event.preventDefault();
          test.mutate({ code, model: model.trim() });
        }}
      >
        <Group align="end" gap="xs">
          <TextInput
            flex={1}
            label="Model"
            description="The provider's own name for it"
            required
            data-autofocus
            value={model}
            onChange={(event) => setModel(event.currentTarget.value)}
          />
          <Button type="submit" loading={test.isPending}>
            Run the test
          </Button>
        </Group>
        <ProblemAlert error={test.error} />
        <div role="status">
          {test.data && (
            <Facts of={Object.fromEntries(test.data.checks.map((check) => [CHECKS[check.name], outcome(check)]))} />
          )}
        </div>
      </Stack>
    </Dialog>
  );
}
