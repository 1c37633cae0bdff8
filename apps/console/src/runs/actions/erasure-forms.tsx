import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode, type SyntheticEvent } from 'react';
import { eraseRun, placeHold, type Erasure } from '#contract/execution';
import { LIMITS } from '#kernel';
import { tell, tellError, useCommand } from '../../api/hooks';
import { ProblemAlert } from '../../ui/problem-alert';
import { count } from '../wording';

interface ReasonProps {
  action: string;
  color?: string;
  command: { error: Error | null; isPending: boolean };
  onSubmit: (reason: string) => void;
  onClose: () => void;
  /** What will follow. */
  children: ReactNode;
}

function ReasonForm({ action, color, command, onSubmit, onClose, children }: ReasonProps): ReactNode {
  const [reason, setReason] = useState('');
  const [tried, setTried] = useState(false);
  const submit = (submitted: SyntheticEvent): void => {
    submitted.preventDefault();
    setTried(true);
    if (reason.trim()) onSubmit(reason.trim());
  };
  return (
    <form onSubmit={submit}>
      <Stack>
        <Text>{children}</Text>
        <TextInput
          label="Reason"
          description="It stays in the audit log for good, so give a case number and not a name."
          data-autofocus
          maxLength={LIMITS.titleLength}
          value={reason}
          error={tried && !reason.trim() && 'Give a reason'}
          onChange={({ currentTarget }) => setReason(currentTarget.value)}
        />
        <ProblemAlert error={command.error} />
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" color={color} loading={command.isPending}>
            {action}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

function report({ status, erased }: Erasure): void {
  if (status === 'held') tellError('A legal hold has spared this run. Release the hold, then erase it again');
  else tell(status === 'running' ? 'The erasure goes on in the background' : `Erased ${count(erased, 'run')}`);
}

interface Props {
  id: string;
  onClose: () => void;
}

export function EraseForm({ id, onClose }: Props): ReactNode {
  const onSuccess = (erasure: Erasure): void => {
    report(erasure);
    onClose();
  };
  const erase = useCommand(eraseRun, { onSuccess, onError: () => undefined });
  return (
    <ReasonForm
      action="Erase run"
      color="red"
      command={erase}
      onClose={onClose}
      onSubmit={(reason) => erase.mutate({ id, reason })}
    >
      Its input, replies, passages and labels are removed for good, with those of its child runs, forks and retries. Any
      of them that has not ended is cancelled. Steps, times and hashes stay.
    </ReasonForm>
  );
}

export function HoldForm({ id, onClose }: Props): ReactNode {
  const hold = useCommand(placeHold, { done: 'The run is on hold', onSuccess: onClose, onError: () => undefined });
  return (
    <ReasonForm
      action="Place hold"
      command={hold}
      onClose={onClose}
      onSubmit={(reason) => hold.mutate({ run: id, reason })}
    >
      Until the hold is released, neither an erasure nor the retention period removes this run or the runs that belong
      with it.
    </ReasonForm>
  );
}
