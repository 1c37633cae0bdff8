import { Anchor, Code, Divider, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AuditEntry } from '#contract/execution';
import { Dialog } from '../../forms/dialog';
import { Facts } from '../../ui/facts';
import { path } from '../../ui/paths';
import { inWords } from '../../ui/words';
import { deedOf, inLine, isId, pageOf } from './wording';

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'long', timeStyle: 'long' });

export const actorOf = ({ actor, actorId }: AuditEntry): string => actor ?? (actorId ? 'An erased user' : 'Runledger');

export function Deed({ entry }: { entry: AuditEntry }): ReactNode {
  const { words, code } = deedOf(entry);
  const page = pageOf(entry);
  if (code === null) return words;
  // Ids begin with their time, so it is the end that tells them apart.
  const name = isId(code) ? `…${code.slice(-8)}` : code;
  return (
    <>
      {words}{' '}
      {page ? (
        <Anchor component={Link} to={page} fw={500} underline="always">
          {name}
        </Anchor>
      ) : (
        <Text span fw={500}>
          {name}
        </Text>
      )}
    </>
  );
}

const runLink = (id: string): ReactNode => (
  <Anchor key={id} component={Link} to={path`/runs/${id}`} display="block">
    {id}
  </Anchor>
);

export function EntryDialog({ entry, onClose }: { entry: AuditEntry; onClose: () => void }): ReactNode {
  const { at, type, details, stream, seq, hash } = entry;
  const facts = Object.entries(details).map(([name, value]): [string, ReactNode] => [
    inWords(name),
    /^runs?$/.test(name) && value ? [value].flat().map(inLine).map(runLink) : inLine(value),
  ]);
  return (
    <Dialog title="Entry" wide onClose={onClose}>
      <Stack>
        <Facts of={{ When: EXACT.format(new Date(at)), Who: actorOf(entry), What: <Deed entry={entry} /> }} />
        {facts.length > 0 && <Divider />}
        {facts.length > 0 && <Facts of={Object.fromEntries(facts)} />}
        <Divider />
        <Facts of={{ Event: type, 'In the ledger': `${stream}, number ${seq}`, Hash: <Code>{hash}</Code> }} />
      </Stack>
    </Dialog>
  );
}
