import type { AgentDefinition } from '#contract/agents';
import type { Finding, JsonObject } from '#kernel';
import type { Plan, PlanNode } from '../contract/index.js';
import { Findings } from './findings.js';
import { checkImportedNode, checkImportedWorkflow } from './formats/liferay/check.js';
import { readNative } from './formats/native.js';
import { Graph } from './graph.js';
import { checkFlow } from './validation/flow.js';
import { readSettings, type CheckedNode } from './validation/settings.js';
import { checkWiring } from './validation/wiring.js';

/** All that a published version holds. */
export interface Release {
  definition: JsonObject;
  plan: Plan;
  roles: string[] | null;
}

export interface Compiled {
  errors: Finding[];
  warnings: Finding[];
  /** There when `errors` is empty. */
  release?: Release;
}

function planOf(graph: Graph, nodes: CheckedNode[]): Plan {
  return {
    // With no error, each node has a type and every setting that the type's schema asks for.
    nodes: nodes.map(
      ({ id, type, label, settings }) => ({ id, type, label, starts: 'on-arrival', settings }) as PlanNode,
    ),
    transitions: graph.model.transitions.map((transition) => {
      const { path, ...planned } = transition;
      return { ...planned, default: graph.defaultOf(transition.from) === transition };
    }),
  };
}

/** Reads, validates and plans a definition. It reports every fault at once, and never throws. */
export function compile(definition: JsonObject, agent: Pick<AgentDefinition, 'inputVariables'> | undefined): Compiled {
  const findings = new Findings();
  const { errors, warnings } = findings;
  const model = readNative(definition, findings);
  if (!model) return { errors, warnings };

  const graph = new Graph(model);
  checkFlow(graph, findings);
  checkImportedWorkflow(definition, findings);
  const nodes = model.nodes.map((node) => ({
    ...node,
    settings: readSettings(node, graph.exitsOf(node.id), checkImportedNode(node, findings.about(node))),
  }));
  checkWiring(graph, nodes, agent?.inputVariables, findings);
  if (agent && model.roles) {
    const message = "The workflow's roles are ignored while it has an agent; the agent's roles decide who runs it";
    findings.warn('ignored-roles', message, { field: 'roles' });
  }

  if (errors.length > 0) return { errors, warnings };
  return { errors, warnings, release: { definition, plan: planOf(graph, nodes), roles: model.roles } };
}
