import { Progress, Table, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { ScoreExplanation } from '#contract/retrieval';

const FIGURE = new Intl.NumberFormat('en-GB', { maximumFractionDigits: 2 });
export const figure = (value: number): string => FIGURE.format(value);

const times = (count: number): string => (count === 1 ? 'once' : count === 2 ? 'twice' : `${count} times`);

export function inShort({ words, meaning, boosts }: ScoreExplanation): string {
  const sum = [words > 0 && `${figure(words)} from words`, meaning > 0 && `${figure(meaning)} from meaning`];
  const weights = boosts.map(({ weight, field }) => `, times ${weight} for its ${field}`);
  return sum.filter(Boolean).join(' plus ') + weights.join('');
}

interface Line {
  part: string;
  why: string;
  points?: number;
  factor?: number;
}

function linesOf({ terms, meaning, similarity, boosts }: ScoreExplanation): Line[] {
  const lines: Line[] = terms.map(({ term, inText, inTitle, score }) => {
    const places = [
      inText > 0 && `${times(inText)} in the passage`,
      inTitle > 0 && `${times(inTitle)} in its title or heading`,
    ];
    return { part: `“${term}”`, why: `Found ${places.filter(Boolean).join(' and ') || 'nowhere'}`, points: score };
  });
  if (similarity !== null)
    lines.push({
      part: 'Meaning',
      why: `Similarity to the query is ${figure(similarity)}, where 1 is the same`,
      points: meaning,
    });
  for (const { field, weight } of boosts)
    lines.push({ part: 'Boost', why: `The blueprint weights it for its ${field}`, factor: weight });
  return lines;
}

export function ScoreTable({ score, explanation }: { score: number; explanation: ScoreExplanation }): ReactNode {
  const sum = explanation.words + explanation.meaning;
  return (
    <Table aria-label="How the score comes about" verticalSpacing={6} horizontalSpacing={0}>
      <Table.Tbody>
        {linesOf(explanation).map(({ part, why, points, factor }, index) => (
          <Table.Tr key={index}>
            <Table.Td fw={500} pr="md" style={{ overflowWrap: 'anywhere' }}>
              {part}
            </Table.Td>
            <Table.Td c="dimmed" pr="md">
              {why}
            </Table.Td>
            <Table.Td w={100} aria-hidden>
              {points !== undefined && sum > 0 && <Progress size="sm" value={(points / sum) * 100} />}
            </Table.Td>
            <Table.Td ta="right" w={72}>
              {points === undefined ? `× ${factor}` : `+ ${figure(points)}`}
            </Table.Td>
          </Table.Tr>
        ))}
        <Table.Tr fw={600}>
          <Table.Td colSpan={3}>Score</Table.Td>
          <Table.Td ta="right">{figure(score)}</Table.Td>
        </Table.Tr>
      </Table.Tbody>
      <Table.Caption ta="left" mt={4}>
        <Text size="xs">A word counts for more the rarer it is in all documents, and twice in a title or heading.</Text>
      </Table.Caption>
    </Table>
  );
}
