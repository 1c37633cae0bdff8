import { z } from 'zod';
import {
  ByCode,
  Code,
  defineEvent,
  defineQuestion,
  isObject,
  JsonObject,
  Roles,
  type Caller,
  type Finding,
  type Stamped,
} from '#kernel';
import type { InlineToken } from '#contract/identity';
import type { Positions } from './drawing.js';
import type { Plan } from './plan.js';
import type { WorkflowFile } from './workflows.js';

/** With a workflow's code after it, the name of the stream that holds its events. */
export const WORKFLOW_STREAM = 'workflow/';

export const WorkflowPublished = defineEvent({
  type: 'WorkflowPublished',
  topic: 'workflows',
  data: z.object({
    code: Code,
    version: z.int(),
    definition: JsonObject,
    plan: z.custom<Plan>(isObject),
    roles: Roles.nullable(),
    restoredFrom: z.int().nullable(),
  }),
});

/** All that a published version holds. */
export const WorkflowRelease = WorkflowPublished.data.pick({ definition: true, plan: true, roles: true });
export type WorkflowRelease = z.infer<typeof WorkflowRelease>;

/** Undefined when the workflow is unknown, deleted or only a draft. */
export const releaseInForce = defineQuestion<{ tenant: string; code: string }, WorkflowRelease | undefined>(
  'releaseInForce',
);

export interface PlanChoice {
  caller: Caller;
  code: string;
  /** A number, or by default the draft. */
  version?: string;
  /** In place of anything stored. */
  definition?: WorkflowFile;
}

/** Throws what publishing would, and stores nothing. */
export const planToTest = defineQuestion<PlanChoice, Plan>('planToTest');

export interface Trial {
  plan: Plan;
  positions: Positions;
  /** The plan names secrets in their place, which must be stored before it runs. */
  tokens: InlineToken[];
}

/** The same for a draft or a file that is to run for real, so it is judged by what the tenant has now. */
export const draftToRun = defineQuestion<Omit<PlanChoice, 'version'>, Trial>('draftToRun');

/** An error for each node that the tenant may not use now, as it is connected to a hub. */
export const refusedNodes = defineQuestion<{ tenant: string; definition: JsonObject }, Finding[]>('refusedNodes');

/** Its versions and its draft go with it. */
export const WorkflowDeleted = defineEvent({ type: 'WorkflowDeleted', topic: 'workflows', data: ByCode });

export interface WorkflowAccess {
  /** The version in force. */
  version: number;
  /** The first version since the workflow was last created; those before belong to a deleted one. */
  since: number;
  /** Who may start it when it has no agent. Null means builders. */
  roles: string[] | null;
}

/** Undefined when the workflow is unknown, deleted or only a draft. */
export const workflowAccess = defineQuestion<Stamped & { code: string }, WorkflowAccess | undefined>('workflowAccess');
