import { Badge, Group, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { TaskView } from '#contract/execution';
import type { Session } from '#contract/identity';
import { Time } from '../ui/time';
import { sentence } from '../ui/words';

export const titleOf = ({ label, node }: TaskView): string => label ?? node;

export const choiceLabel = ({ choices }: TaskView, name: string): string =>
  choices.find((choice) => choice.name === name)?.label ?? sentence(name);

export function assigneesOf({ assignees: { roles, users } }: TaskView): string {
  return [...users, ...roles.map((role) => `the role ${role}`)].join(', ') || 'nobody';
}

export interface Standing {
  /** Why the user cannot decide the task now. */
  obstacle?: string;
  claim: boolean;
  release: boolean;
  reassign: boolean;
  comment: boolean;
}

/** What the server would let this user do with an open task. */
export function standingOf(task: TaskView, { code, roles }: Session['user']): Standing {
  const { assignees, claimedBy, initiator } = task;
  const admin = roles.includes('admin');
  const barred = assignees.excludeInitiator && initiator === code;
  const assigned = !barred && (assignees.users.includes(code) || assignees.roles.some((role) => roles.includes(role)));
  const free = claimedBy === null || claimedBy === code;
  let obstacle: string | undefined;
  if (barred) obstacle = 'You started this, so someone else must decide it.';
  else if (!free) obstacle = `This task is claimed by ${claimedBy}.`;
  else if (!assigned) obstacle = `This task is for ${assigneesOf(task)} to decide.`;
  return {
    obstacle,
    claim: assigned && claimedBy === null,
    release: claimedBy !== null && (claimedBy === code || admin),
    reassign: admin || (assigned && free),
    comment: admin || assigned,
  };
}

export function Due({ task: { dueAt, status } }: { task: TaskView }): ReactNode {
  const [now] = useState(Date.now);
  if (dueAt === null) return <Text c="dimmed">No due time</Text>;
  return (
    <Group gap="2px 8px">
      <Time at={dueAt} />
      {status === 'open' && Date.parse(dueAt) < now && <Badge color="red">Overdue</Badge>}
    </Group>
  );
}
