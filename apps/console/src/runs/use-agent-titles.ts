import { useMemo } from 'react';
import { listAgents } from '#contract/agents';
import { useList } from '../api/hooks';
import { useMay } from '../api/session';

/** By code. A run outlives its agent, so a code may be missing. */
export function useAgentTitles(): Map<string | null, string> {
  const { data } = useList(listAgents, {}, { all: true, enabled: useMay()(listAgents) });
  return useMemo(() => new Map(data?.map(({ code, title }) => [code, title])), [data]);
}
