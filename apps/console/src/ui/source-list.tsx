import { Anchor, Group, Stack, Text } from '@mantine/core';
import { FileText, Globe } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Source } from '#contract/execution';
import { OutsideLink } from './outside-link';
import { path } from './paths';

export const placeIn = ({ section, page }: Pick<Source, 'section' | 'page'>): string =>
  [section, page !== undefined && `page ${page}`].filter(Boolean).join(', ');

/** What a connected site found is not stored here, so it links to that site. */
export function SourceLink({ source: { site, url, document, title } }: { source: Source }): ReactNode {
  if (site) return <OutsideLink url={url}>{title}</OutsideLink>;
  return (
    <Anchor component={Link} to={path`/content/documents/${document}`} inherit>
      {title}
    </Anchor>
  );
}

export function SourceList({ sources }: { sources: Source[] }): ReactNode {
  return (
    <Stack component="ul" aria-label="Sources" gap={4} m={0} p={0}>
      {sources.map((source, index) => (
        <Group component="li" key={index} gap={6} wrap="nowrap" c="dimmed">
          {source.site ? <Globe size={14} /> : <FileText size={14} />}
          <Text style={{ overflowWrap: 'anywhere' }}>
            <SourceLink source={source} />
          </Text>
          <Text size="xs" truncate>
            {placeIn(source)}
          </Text>
        </Group>
      ))}
    </Stack>
  );
}
