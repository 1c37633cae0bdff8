import { currentAgent } from '#contract/agents';
import { connectedHub, connectedSite } from '#contract/identity';
import type { JsonObject } from '#kernel';
import type { Questions } from '#platform';
import { compile, type Compiled } from '../domain/compile.js';
import { hubOnlyNodes } from '../domain/palette.js';
import { RELATIVE_URL } from '../domain/validation/url.js';

/** Compiles a workflow in the light of what its tenant has now: its agent, and a connected site or hub. */
export async function compileInTenant(
  questions: Questions,
  { tenant, code }: { tenant: string; code: string },
  definition: JsonObject,
): Promise<Compiled> {
  const compiled = compile(definition, await questions.ask(currentAgent, { tenant, code }));
  const hub = await questions.ask(connectedHub, { tenant });
  const refused = hub ? hubOnlyNodes(definition, hub.url) : [];
  if (refused.length > 0) return { errors: [...refused, ...compiled.errors], warnings: compiled.warnings };
  const warnings = compiled.warnings.filter((warning) => warning.code !== RELATIVE_URL);
  const resolves = warnings.length < compiled.warnings.length && (await questions.ask(connectedSite, { tenant }));
  return resolves ? { ...compiled, warnings } : compiled;
}
