import { Anchor, Box, Button, Group, Progress, Stack, Text } from '@mantine/core';
import { memo, type ReactNode } from 'react';
import { Link } from 'react-router';
import { Panel } from '../../ui/panel';
import { path } from '../../ui/paths';
import { isUnderWay, keepUploads, sendAgain, useUploads, type Upload } from './upload-queue';

const COLOURS = { waiting: 'gray', sending: 'indigo', done: 'green', failed: 'red', unfit: 'red', exists: 'yellow.5' };
const MOST_WARNINGS = 20;

function stateOf({ status, share, message }: Upload): string | undefined {
  if (status === 'waiting') return 'Waiting';
  if (status === 'sending') return share < 1 ? `Sending, ${Math.floor(share * 100)}%` : 'Reading and indexing';
  return message;
}

const Row = memo(function Row({ upload }: { upload: Upload }): ReactNode {
  const { file, status, share, document, warnings = [] } = upload;
  const percent = isUnderWay(upload) ? Math.floor(share * 100) : 100;
  const failed = status === 'failed' || status === 'unfit';
  return (
    <Group component="li" align="start" wrap="nowrap">
      <Box w="24%" flex="none">
        <Text fw={500} truncate title={file.name}>
          {document ? (
            <Anchor component={Link} to={path`/content/documents/${document}`} inherit>
              {file.name}
            </Anchor>
          ) : (
            file.name
          )}
        </Text>
      </Box>
      <Progress
        w={120}
        mt={7}
        flex="none"
        size="sm"
        aria-label={file.name}
        value={percent}
        color={COLOURS[status]}
        animated={status === 'sending' && share === 1}
      />
      <Box flex={1} miw={0} style={{ overflowWrap: 'anywhere' }}>
        <Text c={failed ? 'var(--mantine-color-error)' : undefined}>{stateOf(upload)}</Text>
        {warnings.slice(0, MOST_WARNINGS).map((warning) => (
          <Text key={warning} size="xs" c="dimmed">
            {warning}
          </Text>
        ))}
        {warnings.length > MOST_WARNINGS && (
          <Text size="xs" c="dimmed">
            And {warnings.length - MOST_WARNINGS} more
          </Text>
        )}
      </Box>
      {(status === 'failed' || status === 'exists') && (
        <Button size="compact-xs" variant="default" flex="none" onClick={() => sendAgain(upload)}>
          {status === 'exists' ? 'Replace' : 'Try again'}
        </Button>
      )}
    </Group>
  );
});

export function UploadProgress(): ReactNode {
  const { uploads } = useUploads();
  if (uploads.length === 0) return null;
  const having = (wanted: Upload['status']): Upload[] => uploads.filter(({ status }) => status === wanted);
  const left = uploads.filter(isUnderWay).length;
  const summary = `${having('done').length} of ${uploads.length} stored${left > 0 ? `, ${left} to go` : ''}`;
  const actions = (
    <>
      {having('exists').length > 1 && (
        <Button size="xs" variant="default" onClick={() => having('exists').forEach(sendAgain)}>
          Replace all {having('exists').length}
        </Button>
      )}
      {having('waiting').length > 0 && (
        <Button size="xs" variant="default" onClick={() => keepUploads(({ status }) => status !== 'waiting')}>
          Cancel those waiting
        </Button>
      )}
      {left === 0 && (
        <Button size="xs" variant="default" onClick={() => keepUploads(isUnderWay)}>
          Dismiss
        </Button>
      )}
    </>
  );
  return (
    <Panel title="Uploads" description={<span role="status">{summary}</span>} actions={actions}>
      <Stack
        component="ul"
        aria-label="Files"
        tabIndex={0}
        gap="xs"
        m={0}
        p={0}
        mah={280}
        style={{ overflowY: 'auto' }}
      >
        {uploads.map((upload) => (
          <Row key={upload.id} upload={upload} />
        ))}
      </Stack>
    </Panel>
  );
}
