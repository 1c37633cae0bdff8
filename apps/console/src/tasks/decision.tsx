import { Button, Group, Text, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { completeTask, type TaskView } from '#contract/execution';
import { LIMITS, type Json } from '#kernel';
import { useCommand } from '../api/hooks';
import { Facts } from '../ui/facts';
import { asText, jsonIn } from '../ui/json';
import { Panel } from '../ui/panel';
import { ProblemAlert } from '../ui/problem-alert';
import { Time } from '../ui/time';
import { choiceLabel } from './standing';

export function DecisionForm({ task }: { task: TaskView }): ReactNode {
  const [edits, setEdits] = useState(new Map<string, string>());
  const [comment, setComment] = useState('');
  const complete = useCommand(completeTask, { done: 'Task completed', onError: () => undefined });

  const shown = new Map(Object.entries(task.variables));
  // A value keeps its kind: a number that is edited must not become text.
  const isJson = (name: string): boolean => typeof (shown.get(name) ?? '') !== 'string';
  const values = new Map([...edits].map(([name, text]) => [name, isJson(name) ? jsonIn(text) : text]));
  const faulty = (name: string): boolean => values.has(name) && values.get(name) === undefined;
  const decide = (transition: string): void =>
    complete.mutate({
      id: task.id,
      transition,
      comment,
      variables: Object.fromEntries(values) as Record<string, Json>,
    });

  return (
    <Panel title="Your decision">
      {task.outputVariables.map((name) => (
        <Textarea
          key={name}
          label={name}
          description={isJson(name) && typeof shown.get(name) === 'object' ? 'As JSON' : undefined}
          error={
            faulty(name) &&
            (typeof shown.get(name) === 'number' ? 'Write a number, such as 12.5' : 'This is not valid JSON')
          }
          autosize
          maxRows={16}
          value={edits.get(name) ?? asText(shown.get(name) ?? '')}
          onChange={(event) => setEdits(new Map(edits).set(name, event.target.value))}
        />
      ))}
      <Textarea
        label="Comment"
        description="Optional. It is recorded with your decision"
        autosize
        minRows={2}
        maxRows={10}
        maxLength={LIMITS.noteLength}
        value={comment}
        onChange={(event) => setComment(event.target.value)}
      />
      <ProblemAlert error={complete.error} />
      <Group gap="xs">
        {task.choices.map(({ name, default: usual }) => (
          <Button
            key={name}
            variant={usual || task.choices.length === 1 ? 'filled' : 'default'}
            loading={complete.isPending && complete.variables.transition === name}
            disabled={complete.isPending || task.outputVariables.some(faulty)}
            onClick={() => decide(name)}
          >
            {choiceLabel(task, name)}
          </Button>
        ))}
      </Group>
    </Panel>
  );
}

export function Outcome({ task }: { task: TaskView }): ReactNode {
  const { decision } = task;
  if (!decision) return <Panel title="Cancelled" description="The run went on or ended without this decision." />;
  const set = Object.entries(decision.variables);
  return (
    <Panel title="Decision">
      <Text>
        {decision.user} chose <strong>{choiceLabel(task, decision.transition)}</strong> on <Time at={decision.at} />.
      </Text>
      {set.length > 0 && (
        <Facts layout="stacked" of={set.map(([name, value]): [string, string] => [name, asText(value)])} />
      )}
    </Panel>
  );
}
