import { CUT_OFF } from '#contract/retrieval';

export interface Question {
  query: string;
  blueprint?: string;
  dataSources: string[];
  minScore: number;
  local: boolean;
}

export function questionIn(params: URLSearchParams): Question {
  const minScore = Number.parseFloat(params.get('minScore') ?? '');
  const blueprint = params.get('blueprint');
  return {
    query: params.get('q') ?? '',
    ...(blueprint && { blueprint }),
    dataSources: params.getAll('dataSource').filter(Boolean),
    minScore: Number.isFinite(minScore) && minScore >= 0 ? minScore : CUT_OFF,
    local: params.has('local'),
  };
}

/** Defaults are left out of the address. */
export function paramsOf({ query, blueprint, dataSources, minScore, local }: Question): URLSearchParams {
  const params = new URLSearchParams(query ? { q: query } : {});
  if (blueprint) params.set('blueprint', blueprint);
  for (const code of dataSources) params.append('dataSource', code);
  if (minScore !== CUT_OFF) params.set('minScore', String(minScore));
  if (local) params.set('local', 'true');
  return params;
}
