import type { z } from 'zod';
import { findingsOf, LIMITS, wholeCharacters, type Finding } from '#kernel';
import type { ModelNode } from './model.js';

/** Enough for ten faults in each node. Without a bound a small file could ask for a huge reply. */
const MOST_FINDINGS = 10 * LIMITS.nodes;

/** Shortens a user's text for a finding. */
export function clip(text: string): string {
  return text.length > LIMITS.titleLength ? `${wholeCharacters(text.slice(0, LIMITS.titleLength))}…` : text;
}

type Named = Pick<ModelNode, 'id' | 'label'>;
type Place = Pick<Finding, 'node' | 'field'>;

export const nameOf = (node: Named): string => clip(node.label ?? node.id);

/** The first thing that a schema objects to. */
export const causeOf = (error: z.ZodError): string => clip(findingsOf(error)[0]?.message ?? '');

function add(list: Finding[], code: string, message: string, { node, field }: Place): void {
  if (list.length < MOST_FINDINGS) {
    list.push({ code, message, ...(node !== undefined && { node: clip(node) }), ...(field && { field: clip(field) }) });
  } else if (list.length === MOST_FINDINGS) {
    list.push({ code: 'too-many-findings', message: `Only the first ${MOST_FINDINGS} findings are shown` });
  }
}

/** Gathers everything that is wrong with a workflow. An error stops it from being published; a warning does not. */
export class Findings {
  constructor(
    readonly errors: Finding[] = [],
    readonly warnings: Finding[] = [],
    private readonly group?: string,
  ) {}

  /** The same lists, for a group's workflow. What is about none of its nodes is then about the group. */
  within(group: string | undefined): Findings {
    return new Findings(this.errors, this.warnings, group);
  }

  error(code: string, message: string, place: Place = {}): void {
    add(this.errors, code, message, this.placed(place));
  }

  warn(code: string, message: string, place: Place = {}): void {
    add(this.warnings, code, message, this.placed(place));
  }

  about(node: Named): NodeFindings {
    const subject = `The ${nameOf(node)} node`;
    return {
      error: (code, predicate, field) => this.error(code, `${subject} ${predicate}`, { node: node.id, field }),
      refuse: (code, sentence, field) => this.error(code, sentence(nameOf(node)), { node: node.id, field }),
      warn: (code, predicate, field) => this.warn(code, `${subject} ${predicate}`, { node: node.id, field }),
    };
  }

  private placed(place: Place): Place {
    if (place.node !== undefined || this.group === undefined) return place;
    return { node: this.group, field: place.field ? `workflow.${place.field}` : 'workflow' };
  }
}

export interface NodeFindings {
  /** The message goes on from "The X node". */
  error: (code: string, predicate: string, field?: string) => void;
  warn: (code: string, predicate: string, field?: string) => void;
  /** An error that has the node's name elsewhere. */
  refuse: (code: string, sentence: (name: string) => string, field?: string) => void;
}
