import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { createContext, useMemo } from 'react';
import { checkWorkflow } from '#contract/workflows';
import type { Finding } from '#kernel';
import { call } from '../../api/client';
import { useDesign, useEditor } from './design';

export interface Remark extends Finding {
  severity: 'error' | 'warning';
}

/** Errors first. Undefined until the server has first answered. */
export const RemarksContext = createContext<Remark[] | undefined>(undefined);

/** What the server says of the definition, a moment after each change. There is no second validator here. */
export function useRemarks(): Remark[] | undefined {
  const { code } = useDesign();
  const [settled] = useDebouncedValue(
    useEditor((state) => state.definition),
    250,
  );
  const definition = useMemo(() => JSON.stringify(settled), [settled]);
  const { data } = useQuery({
    queryKey: [checkWorkflow.name, code, definition],
    queryFn: async ({ signal }): Promise<Remark[]> => {
      const { errors, warnings } = await call(checkWorkflow, { code, definition }, signal);
      return [
        ...errors.map((finding) => ({ ...finding, severity: 'error' as const })),
        ...warnings.map((finding) => ({ ...finding, severity: 'warning' as const })),
      ];
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return data;
}
