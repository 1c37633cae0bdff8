import type { AgentDefinition } from '#contract/agents';
import { SITE_URL_VARIABLE } from '#contract/workflows';
import { actsAs, invalid, isOpenTo, LIMITS, RunledgerError, type Finding, type JsonObject, type User } from '#kernel';

const closed = (user: User, kind: string, code: string): RunledgerError =>
  new RunledgerError('forbidden', `The ${kind} "${code}" is not open to the roles of "${user.code}"`);

/** An agent's workflow obeys the agent. A workflow without one has roles of its own, and by default is for builders. */
export function requireOpen(
  user: User,
  code: string,
  agent: AgentDefinition | undefined,
  ownRoles: string[] | null,
): void {
  const open = agent ? isOpenTo(user, agent.roles) : ownRoles ? isOpenTo(user, ownRoles) : actsAs(user, 'builder');
  if (!open) throw closed(user, agent ? 'agent' : 'workflow', code);
  if (agent && !agent.active) throw new RunledgerError('conflict', `The agent "${code}" is not active`);
}

/**
 * A test calls out in its agent's name, so the agent's roles bind it, though the agent need not be active.
 * A workflow's own roles do not: the tester writes them.
 */
export function requireTestable(user: User, code: string, agent: AgentDefinition | undefined): void {
  if (!actsAs(user, 'builder')) throw new RunledgerError('forbidden', 'A test run needs the role builder or admin');
  if (agent && !isOpenTo(user, agent.roles)) throw closed(user, 'agent', code);
}

const MOST_FINDINGS = 50;

/** Each step that sets a variable copies the table of all. */
export function requireFewVariables(given: JsonObject, field: string): void {
  if (Object.keys(given).length <= LIMITS.inputVariables) return;
  throw invalid([
    { code: 'too-many-variables', field, message: `${field}: a run takes at most ${LIMITS.inputVariables} variables` },
  ]);
}

export function requireFittingInput(input: JsonObject, agent: AgentDefinition | undefined): void {
  const findings: Finding[] = [];
  const refuse = (code: string, name: string, message: string): unknown =>
    findings.push({ code, message, field: `input.${name}` });
  requireFewVariables(input, 'input');
  const declared = new Set(agent?.inputVariables);
  for (const name of declared) {
    if (!Object.hasOwn(input, name))
      refuse('missing-input', name, `The agent "${agent?.code ?? ''}" needs the input variable "${name}"`);
  }
  for (const name of Object.keys(input)) {
    if (findings.length >= MOST_FINDINGS) break;
    if (name === SITE_URL_VARIABLE) refuse('reserved-input', name, `The variable "${name}" cannot be set by a caller`);
    else if (agent && !declared.has(name))
      refuse('unknown-input', name, `The agent "${agent.code}" has no input variable "${name}"`);
  }
  if (findings.length > 0) throw invalid(findings);
}
