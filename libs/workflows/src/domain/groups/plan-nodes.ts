import { isObject, LIMITS } from '#kernel';
import { NODE_TYPES, type Params, type PlanNode } from '../../contract/index.js';
import type { Findings } from '../findings.js';
import { checkImportedNode } from '../formats/liferay/check.js';
import { readSettings, type CheckedNode } from '../validation/settings.js';
import { fromJsonText } from '../written-values.js';
import { readAttached, type AttachedNode } from './attachments.js';
import { regionOf, type Dissolved, type Place } from './dissolve.js';
import { readParam } from './param-reader.js';
import { checkParams } from './param-rules.js';
import { References } from './references.js';
import { entryOf, nodesOf, type Scope } from './scopes.js';

export interface Planned {
  checked: CheckedNode;
  /** Whole only if no error was found. Undefined for a group, and for a node that never runs. */
  planned: PlanNode | undefined;
}

/** A Service node's params are its delegate's, and a group's are never read. */
const takesParams = ({ type }: CheckedNode): boolean =>
  type !== undefined && type !== 'service' && type !== 'ai-agent' && 'params' in NODE_TYPES[type].settings.shape;

function read({ node, scope }: Place, isAttached: boolean, findings: Findings): [AttachedNode, [string, unknown][]] {
  const report = checkImportedNode(node, findings.about(node));
  const params = fromJsonText(node.fields.get('params'));
  if (node.type !== 'ai-agent' && isObject(params) && Object.keys(params).length > LIMITS.params) {
    report.error('invalid-params', `has more than ${LIMITS.params} params`, 'params');
    // With no type, nothing more is said of it.
    return [{ ...node, type: undefined, settings: {} }, []];
  }
  if (isAttached) return readAttached(node, report);
  if (node.fields.has('approval') || (node.type === 'search' && isObject(params) && 'approval' in params))
    report.error('invalid-setting', 'has an approval, which only a tool can have; put a Task before it', 'approval');
  const checked = { ...node, settings: readSettings(node, scope.graph.exitsOf(node.id), report) };
  if (node.type === 'agent' && checked.settings.inputVariables?.length)
    report.warn('unknown-field', 'is no tool, so its inputVariables are ignored', 'inputVariables');
  return [checked, takesParams(checked) && isObject(params) ? Object.entries(params) : []];
}

const orNothing = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** Checks every node's settings and params, in every scope. */
export function planNodes(scopes: readonly Scope[], dissolved: Dissolved, findings: Findings): Planned[] {
  const references = new References(scopes, dissolved);
  const checkedGroups = new Map<string, CheckedNode>();
  let referenceCount = 0;

  function plan(place: Place): Planned {
    const { node, scope } = place;
    const report = findings.about(node);
    const isAttached = scope.attached.includes(node);
    const [{ approval, ...checked }, written] = read(place, isAttached, findings);
    const { id, type, label } = checked;
    if (type === 'ai-agent') checkedGroups.set(id, checked);
    if (!type || dissolved.places.get(id)?.node !== node) return { checked, planned: undefined };

    const all: Params = written.map(([name, value]) => {
      const refuse = (fault: string): void => report.error('invalid-reference', fault, `params.${name}`);
      const resolve = (target: string): string => {
        if (referenceCount++ === LIMITS.references)
          refuse(`takes the workflow past its limit of ${LIMITS.references} references`);
        if (referenceCount > LIMITS.references) return '';
        const found = references.resolve(target, place);
        if ('fault' in found) refuse(found.fault);
        return 'id' in found ? found.id : '';
      };
      return [name, readParam(value, { resolve, refuse })];
    });
    if (checked.settings.tool) all.push(['tool', { is: checked.settings.tool }]);
    const { params, description, tool } = checkParams(type, all, isAttached, report);
    if (takesParams(checked)) checked.settings = { ...checked.settings, params: undefined, tool };
    if (type === 'agent-output' && scope.group) {
      const ofGroup = checkedGroups.get(scope.group.node.id)?.settings.outputVariables ?? [];
      checked.settings.outputVariables = [...ofGroup, ...(checked.settings.outputVariables ?? [])];
    }

    const isRegion = regionOf(scope) === scope;
    const attachedAs = (wanted: string): string[] | undefined =>
      orNothing([
        ...new Set(scope.attachments.filter(({ from, kind }) => from === id && kind === wanted).map(({ to }) => to)),
      ]);
    const planned = {
      id,
      type,
      label,
      starts:
        scope.isAcyclic && !isAttached && type !== 'trigger' && !(isRegion && type === 'agent-input')
          ? 'after-all'
          : 'on-arrival',
      settings: checked.settings,
      closes: (isRegion && type === 'agent-output') || undefined,
      group: type === 'deep-agent' && scope.group ? entryOf(scope)?.id : undefined,
      params: orNothing(params),
      tools: attachedAs('tool'),
      subagents: attachedAs('subagent'),
      description: isAttached ? (description ?? node.description) : undefined,
      approval,
    } as PlanNode;
    return { checked, planned };
  }
  return scopes.flatMap((scope) => nodesOf(scope).map((node) => plan({ node, scope })));
}
