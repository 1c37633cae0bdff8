import { ActionIcon, Button, Menu } from '@mantine/core';
import { Ban, Download, Ellipsis, Eraser, FileText, GitBranch, Lock, MessageSquare, RotateCw } from 'lucide-react';
import { memo, useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import {
  cancelRun,
  eraseRun,
  exportRun,
  forkRun,
  getRunReport,
  placeHold,
  retryRun,
  type Run,
  type RunEventView,
} from '#contract/execution';
import { download } from '../../api/files';
import { useCommand } from '../../api/hooks';
import { useMay, useSession } from '../../api/session';
import { Dialog } from '../../forms/dialog';
import { confirm } from '../../ui/confirm';
import { path } from '../../ui/paths';
import { tellError } from '../../ui/tell';
import type { Drawing } from '../replay/drawing';
import type { Move } from '../replay/use-place';
import { EraseDialog, HoldDialog } from './erasure-dialogs';
import { ForkForm } from './fork-form';
import { VerifyButton } from './verify-button';

interface Props {
  run: Run;
  events: RunEventView[];
  drawing: Drawing;
  /** The selected one. */
  step: number | undefined;
  move: Move;
}

export const RunActions = memo(function RunActions({ run, events, drawing, step, move }: Props): ReactNode {
  const { id, erased } = run;
  const [may, { user }, navigate] = [useMay(), useSession(), useNavigate()];
  const [dialog, setDialog] = useState<'fork' | 'erase' | 'hold'>();
  const onClose = (): void => setDialog(undefined);
  const retry = useCommand(retryRun, { onSuccess: (next) => navigate(path`/runs/${next.id}`) });
  const cancel = useCommand(cancelRun);
  const own = run.userId === user.id;
  const steers = (own || user.roles.includes('admin')) && !erased;
  const askToCancel = (): void =>
    confirm({
      title: 'Stop this run?',
      text: 'It is cancelled with its child runs and open tasks. What it has done so far is not undone.',
      action: 'Stop run',
      onConfirm: () => cancel.mutate({ id }),
    });

  return (
    <>
      {steers && may(cancelRun) && !run.endedAt && (
        <Button variant="default" leftSection={<Ban />} loading={cancel.isPending} onClick={askToCancel}>
          Cancel run
        </Button>
      )}
      {steers && may(retryRun) && run.status === 'failed' && !run.parent && (
        <Button leftSection={<RotateCw />} loading={retry.isPending} onClick={() => retry.mutate({ id })}>
          Retry
        </Button>
      )}
      <VerifyButton id={id} onShow={(at) => move({ at, view: 'events' })} />
      {own && !erased && may(forkRun) && (
        <Button variant="default" leftSection={<GitBranch />} onClick={() => setDialog('fork')}>
          Fork
        </Button>
      )}
      <Menu>
        <Menu.Target>
          <ActionIcon variant="default" size={36} aria-label="More actions">
            <Ellipsis />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {own && run.chat && (
            <Menu.Item leftSection={<MessageSquare />} component={Link} to={path`/chat/${run.chat}`}>
              Open the chat
            </Menu.Item>
          )}
          <Menu.Item
            leftSection={<Download />}
            onClick={() => void download(exportRun, { id }, `${id}.json`).catch(tellError)}
          >
            Export with proof
          </Menu.Item>
          <Menu.Item
            leftSection={<FileText />}
            onClick={() => void download(getRunReport, { id }, `${id}.html`).catch(tellError)}
          >
            Download report
          </Menu.Item>
          {!erased && may(placeHold) && (
            <Menu.Item leftSection={<Lock />} onClick={() => setDialog('hold')}>
              Place a legal hold
            </Menu.Item>
          )}
          {!erased && may(eraseRun) && (
            <Menu.Item c="var(--mantine-color-error)" leftSection={<Eraser />} onClick={() => setDialog('erase')}>
              Erase
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
      {dialog === 'fork' && (
        <Dialog title="Fork this run" wide onClose={onClose}>
          <ForkForm {...{ run, events, drawing, onClose }} selected={step} />
        </Dialog>
      )}
      {dialog === 'erase' && <EraseDialog {...{ id, onClose }} />}
      {dialog === 'hold' && <HoldDialog {...{ id, onClose }} />}
    </>
  );
});
