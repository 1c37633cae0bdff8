import { builtIn } from '#contract/agents';
import { personNamed, type Person } from '#contract/identity';
import type { ByCode } from '#kernel';
import { unless } from '../api-client.js';
import type { FileFinding } from '../terminal.js';
import type { Filed } from './folder.js';
import { keyOf, type Need } from './kinds.js';
import { type Tenant } from './tenant.js';

export type FiledNeed = Need & { of: Filed };

const ROUTES = { secret: 'secrets', 'model provider': 'model-providers', user: 'users' } as const;
const DEFINED = { agent: 'agents', blueprint: 'blueprints', 'data source': 'data-sources' } as const;

/** A data source takes its readers by code alone, and is refused without them. */
const isReader = ({ kind, of }: FiledNeed): boolean => kind === 'user' && of.kind === 'data-sources';

function lack({ kind, code, of }: FiledNeed): FileFinding {
  const aside = kind === 'model provider' ? ", so the model's whole name goes to the installation's server" : '';
  const message = `The tenant lacks the ${kind} "${code}"${aside}`;
  return { file: of.file, code: `missing-${kind.replace(' ', '-')}`, message };
}

/** What the definitions name and the tenant will not have. `kept` are the keys of the definitions that it will. */
export async function unmet(
  tenant: Tenant,
  needs: FiledNeed[],
  kept: ReadonlySet<string>,
): Promise<Record<'errors' | 'warnings', FileFinding[]>> {
  const lists = new Map<string, ByCode[] | undefined>();
  for (const [kind, route] of Object.entries(ROUTES)) {
    if (needs.some((need) => need.kind === kind)) lists.set(kind, await tenant.list<ByCode>(route).catch(unless(403)));
  }

  /** Undefined if this key may not find out. */
  function isMet(need: FiledNeed): boolean | undefined {
    const { kind, code } = need;
    if (kind === 'agent' && builtIn(code)) return true;
    if (kind === 'agent' || kind === 'blueprint' || kind === 'data source')
      return kept.has(keyOf({ kind: DEFINED[kind], code }));
    const list = lists.get(kind);
    if (list && kind === 'user' && !isReader(need)) return personNamed(code, list as Person[]) !== undefined;
    return list?.some((item) => item.code === code);
  }

  const [errors, warnings]: [FileFinding[], FileFinding[]] = [[], []];
  for (const need of new Map(needs.map((one) => [JSON.stringify([one.of.file, one.kind, one.code]), one])).values()) {
    const met = isMet(need);
    if (met === false) (isReader(need) ? errors : warnings).push(lack(need));
    if (met !== undefined) continue;
    const message = `It needs the ${need.kind} "${need.code}", and this key may not look whether the tenant has that`;
    warnings.push({ file: need.of.file, code: 'not-checked', message });
  }
  return { errors, warnings };
}
