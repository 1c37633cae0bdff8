// Tools and subagents: nodes that an agent calls, and that have no place in the flow.
import { isObject } from '#kernel';
import { definitionOf, snakeCase, TOOL_TYPES, type SettingsOf } from '../../contract/index.js';
import { clip, nameOf, type Findings, type NodeFindings } from '../findings.js';
import type { ModelNode } from '../model.js';
import { readSettings, type CheckedNode } from '../validation/settings.js';
import { fromJsonText, isBlank } from '../written-values.js';
import { unwrapped } from './param-reader.js';
import { nodeOnCycle } from './scope-rules.js';
import { nodesOf, type Scope } from './scopes.js';

const MEANS_APPROVAL = /^((requires?|needs?)[_-]?ap+rov(al|e)|ap+rovals?|ap+rove?al[_-]?required)$/i;

export function checkAttachments(scope: Scope, findings: Findings): void {
  const { graph, attached, attachments } = scope;
  const nodes = new Map(nodesOf(scope).map((node) => [node.id, node]));
  for (const { from, to, kind, name, path } of attachments) {
    const [agent, target] = [nodes.get(from), nodes.get(to)];
    if (!agent || !target) {
      findings.error(
        agent ? 'unknown-target' : 'unknown-source',
        `The ${clip(name)} transition must ${agent ? 'end' : 'start'} at a node`,
        { node: (agent ?? target)?.id, field: path },
      );
    } else if (agent.type && agent.type !== 'deep-agent' && (kind === 'subagent' || agent.type !== 'subagent')) {
      findings
        .about(agent)
        .error(
          'invalid-attachment',
          `cannot have a ${kind ?? ''}; only a deep agent${kind === 'tool' ? ' or a subagent' : ''} can`,
        );
    } else if (target.type && (kind === 'subagent' ? target.type !== 'subagent' : !TOOL_TYPES.has(target.type))) {
      findings
        .about(target)
        .error(
          'invalid-attachment',
          `is of the type ${target.type}, so it cannot be a ${kind ?? ''} of ${nameOf(agent)}`,
        );
    }
  }
  for (const node of attached) {
    const report = findings.about(node);
    if (graph.exitsOf(node.id).length + graph.entriesOf(node.id).length > 0)
      report.error(
        'invalid-attachment',
        'is a tool or a subagent, so each transition to it needs a "kind", and it has no place in the flow',
      );
    else if (!attachments.some(({ to }) => to === node.id))
      report.warn('unreachable-node', 'is attached to no agent, so it never runs');
  }
  const own = nodes.get(
    nodeOnCycle(nodes.keys(), (id) => attachments.filter(({ from }) => from === id).map(({ to }) => to)) ?? '',
  );
  if (own) findings.about(own).error('cycle', 'is attached to itself, directly or through others');
}

export interface AttachedNode extends CheckedNode {
  approval?: SettingsOf<'task'>;
}

/** `true` asks the run's user. Otherwise it is the assignees, or has them beside a task's other settings. */
function readApproval(node: ModelNode, value: unknown, report: NodeFindings): SettingsOf<'task'> | undefined {
  const written = fromJsonText(value);
  if (isBlank(written) || written === false) return undefined;
  if (node.type === 'task' || (written !== true && !isObject(written))) {
    report.error(
      'invalid-setting',
      node.type === 'task' ? 'is a task, and needs no approval' : 'must have true, or the assignees, as its "approval"',
      'approval',
    );
    return undefined;
  }
  const fields =
    written === true ? { assignees: { initiator: true } } : 'assignees' in written ? written : { assignees: written };
  const settings = readSettings({ ...node, type: 'task', fields: new Map(Object.entries(fields)) }, [], report);
  return { ...settings, inputVariables: undefined, outputVariables: [] } as SettingsOf<'task'>;
}

/** Parts what makes a node a tool (its approval and its pins) from its settings. */
export function readAttached(node: ModelNode, report: NodeFindings): [AttachedNode, pins: [string, unknown][]] {
  const fields = new Map(node.fields);
  const written = fromJsonText(fields.get('params'));
  const all = isObject(written) ? Object.entries(written) : [];
  const inParams = all.find(([name]) => name === 'approval');
  const approval = readApproval(node, fields.get('approval') ?? (inParams && unwrapped(inParams[1]).value), report);
  const params = all.filter((entry) => entry !== inParams);
  fields.delete('approval');
  // Passed over as a stranger, or taken for a pin, it would let the tool be called unasked.
  for (const name of [...fields.keys(), ...params.map(([each]) => each)].filter((each) => MEANS_APPROVAL.test(each)))
    report.error('invalid-setting', `has "${clip(name)}"; to have its calls approved, write "approval"`, name);
  if (!node.type || definitionOf(node.type).asTool !== 'variables')
    return [{ ...node, approval, settings: readSettings({ ...node, fields }, [], report) }, params];

  if (node.type === 'agent' && isBlank(fields.get('inputVariables')))
    fields.set('inputVariables', [{ name: 'request' }]);
  const declared = fromJsonText(fields.get('inputVariables'));
  const names = (Array.isArray(declared) ? declared : []).flatMap((each) =>
    isObject(each) && typeof each.name === 'string' ? each.name : [],
  );
  const spelled = new Map(names.toReversed().map((name) => [snakeCase(name), name]));
  const variableOf = (param: string): string | undefined => spelled.get(snakeCase(param));
  const rest = params.filter(([name]) => variableOf(name) === undefined);
  if (node.type === 'service') fields.set('params', Object.fromEntries(rest));
  else fields.delete('params');
  for (const [name] of node.type === 'service' ? [] : rest)
    report.error('invalid-params', `pins "${clip(name)}", which is none of its input variables`, `params.${name}`);

  const settings = readSettings({ ...node, fields }, [], report);
  // Its result goes to the model, so it needs no variable of the author's.
  if (settings.outputVariables?.length === 0 && node.type !== 'task')
    settings.outputVariables = [{ name: 'result', type: 'string' }];
  return [
    { ...node, approval, settings },
    params.flatMap(([name, value]): [string, unknown][] =>
      variableOf(name) ? [[variableOf(name) ?? name, value]] : [],
    ),
  ];
}
