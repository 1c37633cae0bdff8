import { Badge, Box, Button, Group, Paper, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { ChevronDown, ChevronUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { CUT_OFF, type search } from '#contract/retrieval';
import type { OutputOf } from '#kernel';
import { placeIn, SourceLink } from '../ui/source-list';
import { figure, inShort, ScoreTable } from './score';

export type Found = OutputOf<typeof search>;

/** Terms are stems, so a word is marked by how it begins. The stemmer writes "salary" as "salari". */
function marked(text: string, terms: string[]): ReactNode[] {
  const matches = (word: string): boolean => {
    const folded = word.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
    return terms.some(
      (term) => folded.replace(/y$/, 'i') === term || (term.length > 3 ? folded.startsWith(term) : folded === term),
    );
  };
  return text
    .split(/([\p{L}\p{M}\p{N}]+)/u)
    .map((part, index) => (matches(part) ? <strong key={index}>{part}</strong> : part));
}

export function Result({ item }: { item: Found['items'][number] }): ReactNode {
  const [opened, { toggle }] = useDisclosure();
  const { text, score, explanation } = item;
  return (
    <Paper component="article" aria-label={item.title} withBorder p="md" style={{ overflowWrap: 'anywhere' }}>
      <Stack gap={6}>
        <Group justify="space-between" align="start" wrap="nowrap">
          <Box miw={0}>
            <Text size="md" fw={600}>
              <SourceLink source={item} />
            </Text>
            <Text size="xs" c="dimmed">
              {placeIn(item)}
            </Text>
          </Box>
          <Badge size="lg" flex="none" color={score >= CUT_OFF ? 'green' : 'gray'}>
            Score {figure(score)}
          </Badge>
        </Group>
        <Text
          lineClamp={opened || !explanation ? undefined : 3}
          style={{ whiteSpace: opened ? 'pre-wrap' : undefined }}
        >
          {marked(text, explanation?.terms.map(({ term }) => term) ?? [])}
        </Text>
        {explanation && (
          <Group justify="space-between" gap="xs">
            <Text size="xs" c="dimmed">
              {inShort(explanation)}
            </Text>
            <Button
              size="compact-xs"
              variant="subtle"
              aria-expanded={opened}
              rightSection={opened ? <ChevronUp /> : <ChevronDown />}
              onClick={toggle}
            >
              Why this score
            </Button>
          </Group>
        )}
        {explanation && opened && <ScoreTable {...{ score, explanation }} />}
      </Stack>
    </Paper>
  );
}
