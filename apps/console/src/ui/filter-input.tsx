import { TextInput, type TextInputProps } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';

type Props = Omit<TextInputProps, 'value' | 'onChange'> & { value: string; onChange: (value: string) => void };

/** Tells its value when typing pauses, and follows the address when that changes otherwise. */
export function FilterInput({ value, onChange, ...props }: Props): ReactNode {
  const [typed, setTyped] = useState<string>();
  const tell = useDebouncedCallback(onChange, { delay: 300 });
  return (
    <TextInput
      {...props}
      value={typed ?? value}
      onChange={({ currentTarget: { value: text } }) => {
        setTyped(text);
        // A year that is being typed passes through 0002.
        if (props.type !== 'date' || !text.startsWith('0')) tell(text.trim());
      }}
      onBlur={() => {
        tell.flush();
        setTyped(undefined);
      }}
    />
  );
}
