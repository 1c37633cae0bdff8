import { z } from 'zod';
import { onBehalfOf } from '#contract/identity';
import { WorkflowFile } from '#contract/workflows';
import { ByCode, defineEvent, defineOperation, JsonObject } from '#kernel';
import { Run, wait } from './runs.js';

/** What a test run has for a version. Published ones begin at 1. */
export const TEST_VERSION = 0;

export const isTest = ({ version }: { version: number }): boolean => version === TEST_VERSION;

export const testWorkflow = defineOperation({
  name: 'testWorkflow',
  kind: 'command',
  summary: 'Run a draft or a file as the caller, without publishing it. Its calls and tasks are real',
  permission: 'workflows:write',
  http: { method: 'POST', path: '/v1/workflows/{code}/test' },
  input: ByCode.extend({
    input: JsonObject.default({}),
    definition: WorkflowFile.optional().describe('A workflow in any format, in place of the saved draft'),
    wait,
    onBehalfOf,
  }),
  output: Run,
});

/** With a plan's digest after it, the name of the stream that holds it. */
export const TEST_PLAN_STREAM = 'test-plan/';

/** Both are JSON text, as they are stored. It comes again when the same plan is tested with its nodes moved. */
export const TestPlanKept = defineEvent({
  type: 'TestPlanKept',
  data: z.object({ plan: z.string(), positions: z.string() }),
});
