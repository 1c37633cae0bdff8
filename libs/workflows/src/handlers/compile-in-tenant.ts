import { currentAgent } from '#contract/agents';
import { connectedSite, findPeople, personNamed } from '#contract/identity';
import type { Finding, JsonObject } from '#kernel';
import type { Questions } from '#platform';
import { refusedNodes, usersNamedIn, type Plan } from '../contract/index.js';
import { compile, type Compiled } from '../domain/compile.js';
import { warnOfUnknownUsers } from '../domain/named-users.js';
import { RELATIVE_URL } from '../domain/validation/url.js';

async function unknownUsers(questions: Questions, tenant: string, { nodes }: Plan): Promise<Finding[]> {
  const names = usersNamedIn(nodes);
  if (names.length === 0) return [];
  const people = await questions.ask(findPeople, { tenant, names });
  return warnOfUnknownUsers(nodes, new Set(names.filter((name) => !personNamed(name, people))));
}

/** Compiles a workflow in the light of what its tenant has now: its agent, its users, and a connected site or hub. */
export async function compileInTenant(
  questions: Questions,
  { tenant, code }: { tenant: string; code: string },
  definition: JsonObject,
): Promise<Compiled> {
  const compiled = compile(definition, await questions.ask(currentAgent, { tenant, code }));
  if (compiled.release) compiled.warnings.push(...(await unknownUsers(questions, tenant, compiled.release.plan)));
  const refused = await questions.ask(refusedNodes, { tenant, definition });
  if (refused.length > 0) return { errors: [...refused, ...compiled.errors], warnings: compiled.warnings };
  const warnings = compiled.warnings.filter((warning) => warning.code !== RELATIVE_URL);
  const resolves = warnings.length < compiled.warnings.length && (await questions.ask(connectedSite, { tenant }));
  return resolves ? { ...compiled, warnings } : compiled;
}
