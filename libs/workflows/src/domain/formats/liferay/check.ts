// What an import could not honour is reported whenever the definition is validated, until it is mended.
import { isObject, type JsonObject } from '#kernel';
import { clip, type Findings, type NodeFindings } from '../../findings.js';
import type { ModelNode } from '../../model.js';
import { EMPTY_SCRIPT } from './actions.js';
import { NODE_PARTS, tagOf, TRANSITION_PARTS, WORKFLOW_PARTS } from './nodes.js';
import { checkParts } from './parts.js';
import { ASSIGNMENT_UNSUPPORTED } from './people.js';
import { SCRIPT_UNSUPPORTED } from './scripts.js';

/** These leave a setting unset, and the findings that would say so again. */
const CAUSES = new Set([SCRIPT_UNSUPPORTED, ASSIGNMENT_UNSUPPORTED, EMPTY_SCRIPT]);
const FOLLOW_ON = new Set(['no-expression', 'no-assignees', 'no-recipients', 'invalid-setting']);

/** Gives a report for the node's settings that leaves out what only follows from these findings. */
export function checkImportedNode({ id, type, label, fields }: ModelNode, report: NodeFindings): NodeFindings {
  const native = { ...Object.fromEntries(fields), id, type, label };
  const tag = tagOf(native);
  const explained = new Set<string | undefined>();
  if (tag) {
    checkParts(NODE_PARTS[tag], native, (severity, code, predicate, field) => {
      report[severity](code, predicate, field);
      if (CAUSES.has(code)) explained.add(field);
    });
  }
  const unlessExplained =
    <Wording>(say: (code: string, wording: Wording, field?: string) => void) =>
    (code: string, wording: Wording, field?: string): void => {
      if (!FOLLOW_ON.has(code) || !explained.has(field)) say(code, wording, field);
    };
  return {
    error: unlessExplained(report.error),
    warn: unlessExplained(report.warn),
    refuse: unlessExplained(report.refuse),
  };
}

/** The workflow's own elements, and those of its transitions. */
export function checkImportedWorkflow(definition: JsonObject, findings: Findings): void {
  checkParts(WORKFLOW_PARTS, definition, (severity, code, predicate, field) =>
    findings[severity](code, `The workflow ${predicate}`, { field }),
  );
  for (const [index, entry] of (Array.isArray(definition.transitions) ? definition.transitions : []).entries()) {
    if (!isObject(entry) || entry.liferay === undefined) continue;
    const [name = '', node] = [entry.label ?? entry.name, entry.from].map((text) =>
      typeof text === 'string' ? text : undefined,
    );
    checkParts(TRANSITION_PARTS, entry, (severity, code, predicate) =>
      findings[severity](code, `The ${clip(name)} transition ${predicate}`, { node, field: `transitions[${index}]` }),
    );
  }
}
