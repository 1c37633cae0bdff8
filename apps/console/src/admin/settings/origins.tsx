import { TagsInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { getOrigins, putOrigins, type BrowserOrigins } from '#contract/identity';
import { FormDialog, matching, type Editing } from '../../forms/form-dialog';
import { Setting } from '../../forms/setting';
import { Names } from '../../ui/cells';

function OriginsDialog({ item, onClose }: Editing<BrowserOrigins>): ReactNode {
  return (
    <FormDialog
      title="Allowed origins"
      operation={putOrigins}
      initial={{ origins: item?.origins ?? [], ...matching(item) }}
      input={(values) => values}
      done="Origins saved"
      onClose={onClose}
    >
      {(form) => (
        <TagsInput
          label="Origins"
          description="Such as https://app.example.com, with no wildcards"
          placeholder="Type an origin, then Enter"
          data-autofocus
          {...form.getInputProps('origins')}
        />
      )}
    </FormDialog>
  );
}

export function Origins(): ReactNode {
  return (
    <Setting
      title="Allowed origins"
      description="Sites whose pages may call the API with your keys and access tokens."
      read={getOrigins}
      input={{}}
      write={putOrigins}
      dialog={OriginsDialog}
    >
      {({ origins }) => <Names of={origins} none="No other site's pages may call it." />}
    </Setting>
  );
}
