import { SimpleGrid, TextInput } from '@mantine/core';
import type { GetInputPropsReturnType } from '@mantine/form';
import type { ChangeEvent, ReactNode } from 'react';
import { Code, LIMITS } from '#kernel';

export const codeFrom = (title: string): string =>
  (title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join('-').slice(0, LIMITS.nameLength);

export const NAMING_RULES = {
  title: (title: string): string | null => (title.trim() ? null : 'Give it a title'),
  code: (code: string): string | null =>
    Code.safeParse(code).success ? null : 'Give it a code: printable text, with no space at either end',
};

interface Props {
  title: GetInputPropsReturnType;
  code: GetInputPropsReturnType;
  creating: boolean;
}

/** A new thing's code follows its title, until the user writes one. */
export function Naming({ title, code, creating }: Props): ReactNode {
  const retitle = ({ target: { value } }: ChangeEvent<HTMLInputElement>): void => {
    const set = (field: { onChange: (text: string) => void }, text: string): void => field.onChange(text);
    if (creating && code.value === codeFrom(String(title.value))) set(code, codeFrom(value));
    set(title, value);
  };
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <TextInput
        label="Title"
        withAsterisk
        data-autofocus
        maxLength={LIMITS.titleLength}
        {...title}
        onChange={retitle}
      />
      <TextInput
        label="Code"
        withAsterisk={creating}
        readOnly={!creating}
        variant={creating ? 'default' : 'filled'}
        maxLength={LIMITS.nameLength}
        {...code}
      />
    </SimpleGrid>
  );
}
