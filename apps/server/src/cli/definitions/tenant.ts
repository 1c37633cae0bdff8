import type { Workflow, WorkflowSummary } from '#contract/workflows';
import { LIMITS } from '#kernel';
import { unless, type ApiClient } from '../api-client.js';
import { allOf } from '../pages.js';
import { keyOf, KINDS, read, type Definition, type Kind } from './kinds.js';

export type Stored = Definition & { version: number };
type Listed = Pick<WorkflowSummary, 'code' | 'version'> & { builtIn?: boolean };

const pathOf = ({ kind, code }: Pick<Definition, 'kind' | 'code'>): string => `/v1/${kind}/${encodeURIComponent(code)}`;
const ifMatch = (version: number): Record<string, string> => ({ 'if-match': `"${version}"` });

/** The definitions in force in the key's tenant. */
export class Tenant {
  constructor(private readonly api: ApiClient) {}

  /** By `keyOf`, without what is built in or only a draft. */
  async definitions(): Promise<Map<string, Stored>> {
    const all = new Map<string, Stored>();
    for (const kind of KINDS) {
      for (const item of await this.list<Listed>(kind)) {
        const stored = await this.whole(kind, item);
        if (stored) all.set(keyOf(stored), stored);
      }
    }
    return all;
  }

  list<Item>(route: string): Promise<Item[]> {
    return allOf(this.api, `/v1/${route}`, { limit: LIMITS.pageSize });
  }

  async hub(): Promise<string | undefined> {
    return (await this.api.call<{ url: string }>('GET', '/v1/connections/hub').catch(unless(404)))?.url;
  }

  /** Only if the tenant still has what it had: this version, or nothing. */
  async put(definition: Definition, version: number | undefined): Promise<void> {
    await this.api.call('PUT', pathOf(definition), definition.content, ifMatch(version ?? 0));
  }

  async remove(stored: Stored): Promise<void> {
    await this.api.call('DELETE', pathOf(stored), undefined, ifMatch(stored.version));
  }

  private async whole(kind: Kind, item: Listed): Promise<Stored | undefined> {
    const { code, version, builtIn } = item;
    if (builtIn || version === null) return undefined;
    if (kind !== 'workflows') return { kind, code, version, content: read(kind, code, item).content };
    const workflow = await this.api.call<Workflow>('GET', pathOf({ kind, code })).catch(unless(404));
    return workflow && { kind, code, version: workflow.revision, content: workflow.definition };
  }
}
