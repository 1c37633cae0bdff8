import { Alert, Button, List } from '@mantine/core';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '#kernel';
import { ApiError, hasCode } from '../api/problem';
import { sentence } from './words';

const CHANGED = 'Someone else has changed or made this in the meantime, so nothing was saved';

/** Draws nothing when there is no error. */
export function ProblemAlert({ error, retry }: { error: unknown; retry?: () => unknown }): ReactNode {
  if (!error) return null;
  const findings = error instanceof ApiError ? (error.problem.errors ?? []) : [];
  return (
    <Alert color="red" icon={<CircleAlert />} py="sm" style={{ overflowWrap: 'anywhere', flex: 'none' }}>
      {findings.length > 1 ? (
        <List size="sm">
          {findings.map(({ message }, index) => (
            <List.Item key={index}>{sentence(message)}</List.Item>
          ))}
        </List>
      ) : hasCode(error, 'version-mismatch') ? (
        CHANGED
      ) : (
        sentence(messageOf(error))
      )}
      {retry && !hasCode(error, 'forbidden', 'not-found', 'invalid', 'tampered') && (
        <Button display="block" mt="xs" size="xs" variant="default" onClick={() => void retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}
