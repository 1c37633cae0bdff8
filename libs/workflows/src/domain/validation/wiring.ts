import { definitionOf, SITE_URL_VARIABLE, splitAtPlaceholders } from '../../contract/index.js';
import { clip, type Findings, type NodeFindings } from '../findings.js';
import type { Graph } from '../graph.js';
import { delegateWiring } from './delegate.js';
import type { CheckedNode, Settings } from './settings.js';

const inputsOf = ({ inputVariables = [] }: Settings): Set<string> => new Set(inputVariables.map(({ name }) => name));

function outputsOf({ type, settings }: CheckedNode): string[] {
  const names = (settings.outputVariables ?? []).map(({ name }) => name);
  const writes = type && definitionOf(type).writes;
  if (writes === 'none') return [];
  return writes === 'first' ? [...names.slice(0, 1), ...delegateWiring(settings).writes] : names;
}

function checkPlaceholders(settings: Settings, agentInputs: readonly string[] | undefined, report: NodeFindings): void {
  const { prompt, userMessage, url, payload } = settings;
  // A task that declares nothing shows the run's input, which only an agent fixes.
  const showsInput = settings.instructions !== undefined && !settings.inputVariables;
  const instructions = showsInput && !agentInputs ? undefined : settings.instructions;
  const settled = showsInput ? new Set(agentInputs) : inputsOf(settings);
  for (const [field, text] of Object.entries({
    prompt,
    userMessage,
    url,
    payload,
    instructions,
    ...delegateWiring(settings).templates,
  })) {
    if (typeof text !== 'string') continue;
    for (const [index, name] of splitAtPlaceholders(text).entries()) {
      if (index % 2 === 0 || settled.has(name)) continue;
      settled.add(name);
      const predicate = `uses {{${clip(name)}}} without declaring it as an input variable, so it stays as written`;
      report.warn('undeclared-variable', predicate, field);
    }
  }
}

function checkOutputs({ type, settings: { outputVariables = [] } }: CheckedNode, report: NodeFindings): void {
  if (!type) return;
  const { writes, title } = definitionOf(type);
  for (const [index, { name }] of outputVariables.entries()) {
    const lost = `never writes "${clip(name)}"`;
    if (writes === 'none') {
      report.warn('decision-output', `${lost}: ${title} nodes have no output variable`, 'outputVariables');
    } else if (name === SITE_URL_VARIABLE) {
      report.warn('reserved-output', `${lost}: it holds the connected site's address`, 'outputVariables');
    } else if (index > 0 && writes === 'first') {
      report.warn('extra-output-variable', `${lost}: only the first output variable is written`, 'outputVariables');
    }
  }
}

function checkInputs(graph: Graph, nodes: CheckedNode[], agentInputs: readonly string[], findings: Findings): void {
  const given = new Set([...agentInputs, SITE_URL_VARIABLE]);
  const outputs = new Map(nodes.map((node) => [node.id, outputsOf(node)]));
  const written = new Set([...outputs.values()].flat());
  // What a called agent writes can change after publishing, and nothing is known of a node with a refused type.
  const unknowable = graph.after(nodes.filter(({ type }) => !type || type === 'agent').map(({ id }) => id));

  for (const node of nodes.filter(({ id }) => graph.nodes.has(id) && !unknowable.has(id))) {
    const reads = new Set([...inputsOf(node.settings), ...delegateWiring(node.settings).needs]);
    const needed = [...reads].filter((name) => !given.has(name));
    const sought = new Set(needed.filter((name) => written.has(name)));
    for (const earlier of graph.before(node.id)) {
      if (sought.size === 0) break;
      for (const name of outputs.get(earlier) ?? []) sought.delete(name);
    }
    for (const name of needed.filter((input) => !written.has(input) || sought.has(input))) {
      const predicate = `reads "${clip(name)}", which neither the agent's input nor an earlier node provides`;
      findings.about(node).warn('unprovided-input', predicate, 'inputVariables');
    }
  }
}

/** Warns of values that will not arrive. Without an agent a workflow takes any input, so any name may be provided. */
export function checkWiring(
  graph: Graph,
  nodes: CheckedNode[],
  agentInputs: readonly string[] | undefined,
  findings: Findings,
): void {
  for (const node of nodes) {
    const report = findings.about(node);
    checkPlaceholders(node.settings, agentInputs, report);
    checkOutputs(node, report);
  }
  if (agentInputs) checkInputs(graph, nodes, agentInputs, findings);
}
