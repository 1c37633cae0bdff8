import { NumberInput, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { getRetention, putRetention, type Retention as Period } from '#contract/execution';
import { FormDialog, matching, numberOrNull, numeric, type Editing } from '../../forms/form-dialog';
import { Setting } from '../../forms/setting';
import { counted } from '../../ui/words';
import { Holds } from './holds';

function PeriodDialog({ item, onClose }: Editing<Period>): ReactNode {
  return (
    <FormDialog
      title="Retention"
      operation={putRetention}
      initial={{ days: numeric(item?.days), ...matching(item) }}
      input={({ days, ifMatch }) => ({ days: numberOrNull(days), ifMatch })}
      done="Retention saved"
      onClose={onClose}
    >
      {(form) => (
        <NumberInput
          label="Days to keep a run"
          description="Runs that are older already are erased too, and that cannot be undone. Empty keeps runs for ever"
          allowNegative={false}
          hideControls
          data-autofocus
          {...form.getInputProps('days')}
        />
      )}
    </FormDialog>
  );
}

export function Retention(): ReactNode {
  return (
    <>
      <Setting
        title="Retention"
        description="How long the content of runs is kept."
        read={getRetention}
        input={{}}
        write={putRetention}
        dialog={PeriodDialog}
      >
        {({ days }) => (
          <Text>
            {days === null ? 'Runs are kept for ever.' : `A run is erased ${counted(days, 'day')} after it ended.`}
          </Text>
        )}
      </Setting>
      <Holds />
    </>
  );
}
