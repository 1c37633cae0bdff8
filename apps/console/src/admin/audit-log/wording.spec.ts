import { deedOf, gistOf, pageOf } from './wording';

const ID = '0199aaaa-0000-7000-8000-000000000001';
const entry = (fields: object): any => ({ type: 'AgentDefined', kind: 'agent', code: 'a/b', details: {}, ...fields });

test('a type of event that has no wording still reads as words', () => {
  expect(deedOf(entry({ type: 'AgentRenamed' }))).toEqual({ words: 'Agent renamed', code: 'a/b' });
});

test('a read of several runs counts them', () => {
  const read = entry({ type: 'RunsRead', kind: 'run', code: null, details: { runs: [ID, ID] } });
  expect(deedOf(read).words).toBe('Read 2 runs of other people');
});

test('a thing is a link unless the entry deleted it', () => {
  expect(pageOf(entry({}))).toBe('/agents/a%2Fb');
  expect(pageOf(entry({ type: 'AgentDeleted' }))).toBeUndefined();
});

test("the gist leaves out ids, empty values and the thing's own code", () => {
  const details = { agent: 'a/b', user: ID, email: null, createUsers: true, readers: { roles: ['hr', 'it'] } };
  expect(gistOf(entry({ details }))).toBe('Create users: yes · Readers: (roles: hr, it)');
});
