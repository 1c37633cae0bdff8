import { Button, Tooltip } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { exportRuns, type RunSelection } from '#contract/execution';
import { call } from '../../api/client';
import { saveFile } from '../../api/files';
import { tell, tellError } from '../../ui/tell';
import { counted } from '../../ui/words';

async function exportAll(selection: RunSelection): Promise<void> {
  const lines: Blob[] = [];
  const refused: string[] = [];
  let after: string | undefined;
  do {
    const { items, next } = await call(exportRuns, { ...selection, after });
    for (const item of items) {
      if (item.export) lines.push(new Blob([JSON.stringify(item.export), '\n']));
      else refused.push(`${item.run} (${item.problem?.code ?? ''})`);
    }
    after = next ?? undefined;
  } while (after);
  if (lines.length > 0) saveFile('runs.jsonl', new Blob(lines, { type: 'application/x-ndjson' }));
  tell(`Exported ${counted(lines.length, 'run')}`);
  if (refused.length > 0)
    throw new Error(
      `${counted(refused.length, 'run')} could not be exported, such as ${refused.slice(0, 3).join(', ')}`,
    );
}

export function ExportButton({ selection }: { selection: RunSelection }): ReactNode {
  const { mutate, isPending } = useMutation({ mutationFn: exportAll, onError: tellError });
  return (
    <Tooltip label="Every run that matches, with its proof, one to a line">
      <Button variant="default" leftSection={<Download />} loading={isPending} onClick={() => mutate(selection)}>
        Export runs
      </Button>
    </Tooltip>
  );
}
