import { Button, Group, Input, Stack } from '@mantine/core';
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../ui/icon-button';

interface Props<Row> {
  label: string;
  description: string;
  /** One row, such as "rule". */
  noun: string;
  blank: Row;
  value?: Row[];
  onChange: (rows: Row[]) => void;
  error?: ReactNode;
  children: (row: Row, change: (part: Partial<Row>) => void, number: number) => ReactNode;
}

export function RowsInput<Row>(props: Props<Row>): ReactNode {
  const { label, description, noun, blank, value = [], onChange, error, children } = props;
  return (
    <Input.Wrapper labelElement="div" {...{ label, description, error }}>
      <Stack gap="xs" my={6}>
        {value.map((row, index) => (
          <Group key={index} gap="xs" wrap="nowrap">
            {children(row, (part) => onChange(value.with(index, { ...row, ...part })), index + 1)}
            <IconButton
              label={`Remove ${noun} ${index + 1}`}
              icon={X}
              onClick={() => onChange(value.toSpliced(index, 1))}
            />
          </Group>
        ))}
        <Button
          variant="default"
          size="xs"
          w="fit-content"
          leftSection={<Plus size={14} />}
          onClick={() => onChange([...value, blank])}
        >
          Add a {noun}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}
