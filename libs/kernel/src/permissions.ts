import { actsAs, type BuiltInRole, type Principal } from './caller.js';
import { RunledgerError } from './errors.js';

/** Who holds each permission. A handler may narrow it further, to the caller's own runs for example. */
const HOLDERS = {
  'tenants:manage': 'operator',
  'messages:manage': 'operator',
  'installation:manage': 'operator',
  'self:manage': 'everyone',
  'session:manage': 'everyone',
  'sign-in:read': ['auditor'],
  'sign-in:write': ['admin'],
  'users:read': ['auditor'],
  'users:write': ['admin'],
  'secrets:read': ['builder', 'auditor'],
  'secrets:write': ['admin'],
  'connections:read': ['builder', 'auditor'],
  'connections:write': ['admin'],
  'issuers:read': ['auditor'],
  'issuers:write': ['admin'],
  'hub:call': 'everyone',
  'agents:read': 'everyone',
  'agents:write': ['builder'],
  'usage:read': ['builder', 'auditor'],
  'workflows:read': ['builder', 'auditor'],
  'workflows:write': ['builder'],
  'documents:read': 'everyone',
  'documents:write': ['builder'],
  'search-settings:read': ['builder', 'auditor'],
  'search-settings:write': ['builder'],
  search: 'everyone',
  'runs:read': 'everyone',
  'runs:write': 'everyone',
  'audit:read': ['auditor'],
  'checkpoints:write': ['auditor'],
  'signing-keys:write': ['admin'],
  'erasure:read': ['auditor'],
  'erasure:write': ['admin'],
  'triggers:read': ['builder', 'auditor'],
  'triggers:write': ['admin'],
  'chats:read': 'everyone',
  'chats:write': 'everyone',
  'tasks:read': 'everyone',
  'tasks:write': 'everyone',
} as const satisfies Record<string, 'operator' | 'everyone' | readonly BuiltInRole[]>;

export type Permission = keyof typeof HOLDERS;
export type OperatorPermission = { [P in Permission]: (typeof HOLDERS)[P] extends 'operator' ? P : never }[Permission];

export const TENANT_PERMISSIONS = (Object.keys(HOLDERS) as Permission[]).filter((name) => HOLDERS[name] !== 'operator');

function refusal(principal: Principal, permission: Permission): string | undefined {
  const holders: 'operator' | 'everyone' | readonly BuiltInRole[] = HOLDERS[permission];
  if (principal.kind === 'operator')
    return holders === 'operator' ? undefined : 'The operator key only manages tenants and the installation';
  if (holders === 'operator') return 'This needs the operator key';
  if (principal.credential === 'token' && permission !== 'search')
    return "An HTTP node's token is good for search only";
  if (principal.credential === 'issuer-token' && permission !== 'hub:call')
    return "An issuer's token is good for the hub routes only";
  // A session is never wider than its key, so every key may open, read and end one.
  if (permission !== 'session:manage' && principal.key?.permissions?.includes(permission) === false)
    return `This needs the permission ${permission}, which the key was not given`;
  if (holders === 'everyone' || holders.some((role) => actsAs(principal.user, role))) return undefined;
  return `This needs the role ${[...new Set([...holders, 'admin'])].join(' or ')}`;
}

export function permits(principal: Principal, permission: Permission): boolean {
  return refusal(principal, permission) === undefined;
}

export function authorise(principal: Principal, permission: Permission): void {
  const reason = refusal(principal, permission);
  if (reason) throw new RunledgerError('forbidden', reason);
}
