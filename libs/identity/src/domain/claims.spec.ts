import { profileIn, rolesAfter, rolesIn } from './claims.js';

const rules = { rolesClaim: 'groups', roleMap: [{ value: 'IT', roles: ['admin', 'hr'] }], unmappedAsGroups: true };

it.each([
  [{ groups: 'IT' }, ['admin', 'hr']],
  [{ groups: ['admin', 'builder', 'auditor', 'hr', 'runledger:x', 'a\0', 7, 'sales'] }, ['sales']],
  [{}, []],
])('gives for %j the roles %j', (claims, roles) => {
  expect(rolesIn(claims, rules)).toEqual(roles);
});

it('finds a claim by its whole name or by a path', () => {
  const claims = { 'https://a.example/roles': ['x'], realm: { roles: ['y'] } };
  const found = ['https://a.example/roles', 'realm.roles', 'constructor.name'].map((rolesClaim) =>
    rolesIn(claims, { ...rules, rolesClaim }),
  );
  expect(found).toEqual([['x'], ['y'], []]);
});

it('refuses more roles than a user may have', () => {
  expect(() => rolesIn({ groups: Array.from({ length: 201 }, (_, n) => `g${n}`) }, rules)).toThrow('201 roles');
});

it('keeps, of two tokens from one second, what both give', () => {
  const held = { roles: ['a', 'b'], claimsAt: 5 };
  expect([4, 5, 6].map((at) => rolesAfter(held, ['b', 'c'], at))).toEqual([['a', 'b'], ['b'], ['b', 'c']]);
});

it('takes an address only if it is verified', () => {
  const emails = [true, false, undefined].map(
    (email_verified) => profileIn({ email: 'a@example.com', email_verified }, null).email,
  );
  expect(emails).toEqual(['a@example.com', undefined, undefined]);
});
