import { currentAgent } from '#contract/agents';
import { connectedSite } from '#contract/identity';
import type { JsonObject } from '#kernel';
import type { Questions } from '#platform';
import { compile, type Compiled } from '../domain/compile.js';
import { RELATIVE_URL } from '../domain/validation/url.js';

/** Compiles a workflow in the light of what its tenant has now: its agent, and a connected site. */
export async function compileInTenant(
  questions: Questions,
  { tenant, code }: { tenant: string; code: string },
  definition: JsonObject,
): Promise<Compiled> {
  const compiled = compile(definition, await questions.ask(currentAgent, { tenant, code }));
  const warnings = compiled.warnings.filter((warning) => warning.code !== RELATIVE_URL);
  const resolves = warnings.length < compiled.warnings.length && (await questions.ask(connectedSite, { tenant }));
  return resolves ? { ...compiled, warnings } : compiled;
}
