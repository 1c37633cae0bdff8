import type { AgentDefinition } from '#contract/agents';
import { invalid, type Finding, type JsonObject } from '#kernel';
import type { WorkflowRelease } from '../contract/index.js';
import { Findings } from './findings.js';
import { checkImportedWorkflow } from './formats/liferay/check.js';
import { withImageTool } from './formats/liferay/image-model.js';
import { readNative } from './formats/native.js';
import { checkNodeGraphs } from './formats/node-graph/check.js';
import { checkAttachments } from './groups/attachments.js';
import { dissolve } from './groups/dissolve.js';
import { planNodes } from './groups/plan-nodes.js';
import { checkIds, checkScope } from './groups/scope-rules.js';
import { scopesOf } from './groups/scopes.js';
import { checkNamedUsers } from './named-users.js';
import { checkFlow } from './validation/flow.js';
import { checkWiring } from './validation/wiring.js';

export interface Compiled {
  errors: Finding[];
  warnings: Finding[];
  /** There when `errors` is empty. */
  release?: WorkflowRelease;
}

/** Reads, validates and plans a definition. It reports every fault at once, and never throws. */
export function compile(definition: JsonObject, agent: Pick<AgentDefinition, 'inputVariables'> | undefined): Compiled {
  const findings = new Findings();
  const { errors, warnings } = findings;
  const model = readNative(definition, findings);
  const scopes =
    model && scopesOf({ ...model, nodes: model.nodes.map((node) => withImageTool(node, findings)) }, findings);
  if (!model || !scopes) return { errors, warnings };

  checkNodeGraphs(definition, scopes, findings);
  for (const scope of scopes) {
    const inScope = findings.within(scope.group?.node.id);
    checkFlow(scope.graph, scope.isAcyclic, inScope);
    checkScope(scope, inScope);
    checkAttachments(scope, inScope);
  }
  checkIds(scopes, findings);
  checkImportedWorkflow(definition, findings);
  const dissolved = dissolve(scopes);
  const nodes = planNodes(scopes, dissolved, findings);
  checkWiring(
    dissolved.graph,
    nodes.map(({ checked }) => checked),
    agent?.inputVariables,
    findings,
  );
  if (agent && model.roles) {
    const message = "The workflow's roles are ignored while it has an agent; the agent's roles decide who runs it";
    findings.warn('ignored-roles', message, { field: 'roles' });
  }

  if (errors.length > 0) return { errors, warnings };
  const plan = { nodes: nodes.flatMap(({ planned }) => planned ?? []), transitions: dissolved.transitions };
  checkNamedUsers(plan.nodes, findings);
  if (errors.length > 0) return { errors, warnings };
  return { errors, warnings, release: { definition, plan, roles: model.roles } };
}

/** Throws the errors. An agent bears on warnings alone, so none is needed. */
export function releaseOf(definition: JsonObject): WorkflowRelease {
  const { release, errors } = compile(definition, undefined);
  if (!release) throw invalid(errors);
  return release;
}
