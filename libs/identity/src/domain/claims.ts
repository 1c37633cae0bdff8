import { Code, distinct, isObject, LIMITS, Role, RunledgerError, Title, type BuiltInRole } from '#kernel';
import { Email, type SignInFields } from '../contract/index.js';

export type Claims = Readonly<Record<string, unknown>>;

const BUILT_IN: readonly string[] = ['admin', 'builder', 'auditor'] satisfies BuiltInRole[];

const fieldOf = (value: unknown, name: string): unknown =>
  isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;

/** A name may be a URL with dots in it, or a path such as `realm_access.roles`. */
export function claimAt(claims: Claims, name: string): unknown {
  return fieldOf(claims, name) ?? name.split('.').reduce(fieldOf, claims);
}

/** Undefined where the tenant keeps roles itself. A missing claim is no roles, since providers leave out an empty list. */
export function rolesIn(
  claims: Claims,
  { rolesClaim, roleMap, unmappedAsGroups }: Pick<SignInFields, 'rolesClaim' | 'roleMap' | 'unmappedAsGroups'>,
): string[] | undefined {
  if (rolesClaim === null) return undefined;
  const values = new Set([claimAt(claims, rolesClaim)].flat().filter((value) => typeof value === 'string'));
  const mapped = roleMap.flatMap(({ value, roles }) => (values.has(value) ? roles : []));
  // A group that is named like a role which the map gives would get round the map.
  const reserved = new Set([...BUILT_IN, ...roleMap.flatMap(({ value, roles }) => [value, ...roles])]);
  const groups = unmappedAsGroups
    ? [...values].filter((value) => !reserved.has(value) && Role.safeParse(value).success)
    : [];
  const roles = distinct([...mapped, ...groups]).sort();
  if (roles.length > LIMITS.listLength)
    throw new RunledgerError(
      'forbidden',
      `The claim "${rolesClaim}" gives ${roles.length} roles, and a user may have ${LIMITS.listLength}`,
    );
  return roles;
}

/** Tokens tell time in seconds, so of two from the same second neither is the newer, and only what both give stays. */
export function rolesAfter(held: { roles: string[]; claimsAt: number }, claimed: string[], issuedAt: number): string[] {
  if (issuedAt === held.claimsAt) return held.roles.filter((role) => claimed.includes(role));
  return issuedAt > held.claimsAt ? claimed : held.roles;
}

/** Tasks are assigned by address, so one that the provider has not verified is left out. */
export function profileIn(claims: Claims, codeClaim: string | null): { code?: string; name?: string; email?: string } {
  return {
    code: codeClaim === null ? undefined : Code.safeParse(claimAt(claims, codeClaim)).data,
    name: Title.safeParse(claims.name).data,
    email: claims.email_verified === true ? Email.safeParse(claims.email).data : undefined,
  };
}
