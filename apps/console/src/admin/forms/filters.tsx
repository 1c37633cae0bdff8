import { TextInput, type TextInputProps } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useSearchParams } from 'react-router';

/** Changes parameters of the address. An empty one is taken out. */
export function useFilters(): [URLSearchParams, (change: Record<string, string | null>) => void] {
  const [search, setSearch] = useSearchParams();
  const set = (change: Record<string, string | null>): void => {
    // The router's own lag behind a change that was made a moment ago.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(change)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setSearch(next, { replace: true });
  };
  return [search, set];
}

/** One of them, such as which dialog is open. */
export function useParameter(name: string): [string | null, (value: string | null) => void] {
  const [search, set] = useFilters();
  return [search.get(name), (value) => set({ [name]: value })];
}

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
        tell(text.trim());
      }}
      onBlur={() => {
        tell.flush();
        setTyped(undefined);
      }}
    />
  );
}
