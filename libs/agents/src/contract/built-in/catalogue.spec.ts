import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { simulate } from '../../../../../test/support/simulation.js';
import { ENGINE_REVISION } from '../../../../execution/src/domain/decide.js';
import { offlineReply } from '../../../../execution/src/domain/offline-model.js';
import { compile } from '../../../../workflows/src/domain/compile.js';
import { BUILT_IN_VERSIONS, builtIn, builtInVersions, withBuiltIns } from './catalogue.js';

/** For each revision of the engine, a digest of the versions that came with it. Add a line; never change one. */
const RELEASED = {
  1: 'f8f4ee697965d6e3df4aecb7fec662952dd8db63b92ee12bf707eec6a56c2e11',
};

const CODES = [...new Set(BUILT_IN_VERSIONS.map(({ code }) => code))];
const IN_FORCE = CODES.map((code) => builtIn(code)!);

it('has no released version edited, removed or slipped into an old revision, since runs pin them', () => {
  const digests = BUILT_IN_VERSIONS.map(({ revision }) => {
    const text = JSON.stringify(BUILT_IN_VERSIONS.filter((version) => version.revision === revision));
    return [revision, createHash('sha256').update(text).digest('hex')];
  });
  expect(Object.fromEntries(digests)).toEqual(RELEASED);
});

it('brings each version with a revision that the engine has, so that an older release leaves its runs alone', () => {
  expect(BUILT_IN_VERSIONS.filter(({ revision }) => revision > ENGINE_REVISION)).toEqual([]);
});

it("has Liferay's codes and variables", () => {
  const signatures = IN_FORCE.map(
    (agent) => `${agent.code}(${agent.inputVariables.join(' ')}) ${agent.outputVariable}`,
  );
  expect(signatures).toEqual([
    'L_LIFERAY_SEARCH(request) response',
    'L_CHANGE_TONE(text tone) rewrittenText',
    'L_FIX_SPELLING_AND_GRAMMAR(text) rewrittenText',
    'L_IMPROVE_WRITING(text) rewrittenText',
    'L_MAKE_LONGER(text) rewrittenText',
    'L_MAKE_SHORTER(text) rewrittenText',
    'L_GENERATE_TAGS(content count existingTags) suggestedTags',
    'L_GENERATE_CONTENT(brief count objectDefinitionName objectFields spaceId) output',
  ]);
});

describe.each(IN_FORCE)('$code', (agent) => {
  it('numbers its versions from 1, in order', () => {
    const numbers = builtInVersions(agent.code).map(({ version }) => version);
    expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  });

  it('runs the plan that its definition gives, with no warning', () => {
    expect(compile(agent.definition, agent)).toMatchObject({ errors: [], warnings: [] });
    expect(compile(agent.definition, agent).release!.plan).toEqual(agent.plan);
  });
});

it.each(IN_FORCE.slice(1))('$code sends each input as the user, and offline says that no model wrote', (agent) => {
  const input = Object.fromEntries(agent.inputVariables.map((name) => [name, `<${name}>`]));
  const { request } = simulate(agent.definition, input);
  const [system, user] = request.messages;
  for (const value of Object.values(input)) {
    expect(user.content).toContain(value);
    expect(system.content).not.toContain(value);
  }
  expect(offlineReply(request, []).text).toMatch(
    /^\[offline model.*no language model wrote this.*takes a language model/s,
  );
});

it("lists the built-ins among a tenant's own in the order of the bytes, each code once", () => {
  const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
  const code = fc.oneof(fc.constantFrom(...CODES, 'L_', 'L_M', '\uffff', '😀'), fc.string({ unit: 'binary' }));
  fc.assert(
    fc.property(fc.uniqueArray(code), code, (codes, after) => {
      const later = (all: string[]) => all.filter((each) => byBytes(each, after) > 0).sort(byBytes);
      const own = later(codes).map((code) => ({ code }));
      const listed = withBuiltIns(own, after, ({ code }) => ({ code })).map(({ code }) => code);
      expect(listed).toEqual(later([...new Set([...codes, ...CODES])]));
    }),
    { seed: 5 },
  );
});
