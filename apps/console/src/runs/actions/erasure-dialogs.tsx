import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { eraseRun, placeHold, type Erasure } from '#contract/execution';
import { FormDialog } from '../../forms/form-dialog';
import { REASON_RULE, ReasonInput } from '../../forms/reason-input';
import { tell, tellError } from '../../ui/tell';
import { counted } from '../../ui/words';

function report({ status, erased }: Erasure): void {
  if (status === 'held') tellError('A legal hold has spared this run. Release the hold, then erase it again');
  else tell(status === 'running' ? 'The erasure goes on in the background' : `Erased ${counted(erased, 'run')}`);
}

interface Props {
  id: string;
  onClose: () => void;
}

export function EraseDialog({ id, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title="Erase this run?"
      operation={eraseRun}
      initial={{ reason: '' }}
      validate={REASON_RULE}
      input={({ reason }) => ({ id, reason })}
      action="Erase run"
      danger
      onSaved={report}
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <Text>
            Its input, replies, passages and labels are removed for good, with those of its child runs, forks and
            retries. Any of them that has not ended is cancelled. Steps, times and hashes stay.
          </Text>
          <ReasonInput {...getInputProps('reason')} />
        </>
      )}
    </FormDialog>
  );
}

export function HoldDialog({ id, onClose }: Props): ReactNode {
  return (
    <FormDialog
      title="Place a legal hold"
      operation={placeHold}
      initial={{ reason: '' }}
      validate={REASON_RULE}
      input={({ reason }) => ({ run: id, reason })}
      action="Place hold"
      done="The run is on hold"
      onClose={onClose}
    >
      {({ getInputProps }) => (
        <>
          <Text>
            Until the hold is released, neither an erasure nor the retention period removes this run or the runs that
            belong with it.
          </Text>
          <ReasonInput {...getInputProps('reason')} />
        </>
      )}
    </FormDialog>
  );
}
