import { Button, Group, Modal, NumberInput, Stack, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useMutation } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { backtestWorkflow } from '#contract/execution';
import { LIMITS } from '#kernel';
import { call } from '../../api/client';
import { DialogButtons } from '../../forms/dialog';
import { Loading } from '../../ui/loaded';
import { ProblemAlert } from '../../ui/problem-alert';
import { useDesign } from '../draft/design';
import { Report } from './backtest-report';
import type { Publishing } from './use-publish';

const AT_FIRST = { limit: 200, from: '', liveModelTokens: 0 };

export function Backtest({ publishing, onClose }: { publishing: Publishing; onClose: () => void }): ReactNode {
  const { code, editor, readOnly } = useDesign();
  const form = useForm({ initialValues: AT_FIRST });
  const {
    mutate: test,
    data,
    error,
    isPending,
  } = useMutation({
    mutationFn: ({ limit, from, liveModelTokens }: typeof AT_FIRST) =>
      call(backtestWorkflow, {
        code,
        definition: JSON.stringify(editor.getState().definition),
        limit: limit || AT_FIRST.limit,
        liveModelTokens: liveModelTokens || 0,
        runs: { from: from || undefined },
      }),
  });
  useEffect(() => test(AT_FIRST), [test]);
  return (
    <Modal opened onClose={onClose} title="Backtest" size={820}>
      <Stack>
        <Text c="dimmed">
          The draft is run on the recorded answers of past runs. Nothing outside is called, unless you allow tokens for
          live model calls.
        </Text>
        <form onSubmit={form.onSubmit((values) => test(values))}>
          <Group align="end" grow>
            <NumberInput
              label="Newest runs"
              min={1}
              max={LIMITS.backtestRuns}
              allowDecimal={false}
              hideControls
              {...form.getInputProps('limit')}
            />
            <TextInput type="date" label="Since" {...form.getInputProps('from')} />
            <NumberInput
              label="Tokens for live calls"
              min={0}
              allowDecimal={false}
              hideControls
              {...form.getInputProps('liveModelTokens')}
            />
            <Button type="submit" variant="default" disabled={isPending}>
              Test again
            </Button>
          </Group>
        </form>
        <ProblemAlert error={error} />
        {isPending ? <Loading /> : data && <Report report={data} />}
        {!readOnly && (
          <DialogButtons>
            <Button variant="default" onClick={onClose}>
              Back to the diagram
            </Button>
            <Button loading={publishing.isPending} onClick={() => publishing.publish(onClose)}>
              Update
            </Button>
          </DialogButtons>
        )}
      </Stack>
    </Modal>
  );
}
