import { Alert, Button, Group, Modal, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Eraser, ShieldAlert, ShieldCheck, ShieldQuestion, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { replayRun, type Verdict } from '#contract/execution';
import { call } from '../../api/client';
import { Loading } from '../../ui/loaded';
import { tellError } from '../../ui/tell';
import { counted, sentence } from '../../ui/words';

const VERDICTS: Record<Verdict['outcome'], [LucideIcon, color: string, title: string, meaning: string]> = {
  verified: [
    ShieldCheck,
    'green',
    'Verified',
    'The hash chain is intact, and every decision comes out the same when it is worked out again from the recorded answers.',
  ],
  diverged: [
    ShieldQuestion,
    'orange',
    'The replay differs',
    'The hash chain is intact, but working the run out again does not give what was recorded.',
  ],
  tampered: [
    ShieldAlert,
    'red',
    'The record has been changed',
    'What is stored is not what was recorded. Do not rely on this run, and tell your administrator.',
  ],
  erased: [
    Eraser,
    'blue',
    'Erased, and otherwise intact',
    'The hash chain is intact. The content has been erased, so the decisions cannot be worked out again.',
  ],
};

export function VerifyButton({ id, onShow }: { id: string; onShow?: (seq: number) => void }): ReactNode {
  const verify = useMutation({ mutationFn: () => call(replayRun, { id }), onError: tellError });
  const verdict = ({ outcome, events, divergence }: Verdict): ReactNode => {
    const [Icon, color, title, meaning] = VERDICTS[outcome];
    const show = (seq: number): void => {
      verify.reset();
      onShow?.(seq);
    };
    return (
      <Stack>
        <Alert color={color} title={title} icon={<Icon size={20} />}>
          {meaning}
        </Alert>
        {divergence && (
          <Text style={{ overflowWrap: 'anywhere' }}>
            <strong>
              At event {divergence.seq}
              {divergence.node && `, in ${divergence.node}`}:
            </strong>{' '}
            {sentence(divergence.reason)}
          </Text>
        )}
        <Text c="dimmed">
          The server read {counted(events, 'event')}, and called no model or other system. To check without trusting the
          server, export the run and use <code>runledger verify</code>.
        </Text>
        {divergence && onShow && (
          <Group justify="end">
            <Button onClick={() => show(divergence.seq)}>Show the event</Button>
          </Group>
        )}
      </Stack>
    );
  };
  return (
    <>
      <Button variant="default" leftSection={<ShieldCheck />} onClick={() => verify.mutate()}>
        Verify
      </Button>
      <Modal title="Verification" opened={verify.isPending || verify.isSuccess} onClose={verify.reset}>
        {verify.data ? verdict(verify.data) : <Loading />}
      </Modal>
    </>
  );
}
