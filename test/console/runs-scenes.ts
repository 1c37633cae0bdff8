import type { Page } from '@playwright/test';
import type { Client } from '../support/client.js';
import { connected, END, START, variables } from '../support/definitions.js';
import { delta, finish, says, streams, usage } from '../support/model.js';
import { llmNode } from '../support/runs.js';
import type { Behaviour } from '../support/stand-in.js';
import { MARKUP } from './fixtures.js';

export const QUESTION = 'Can I get a refund for a kettle that arrived broken?';
export const ANSWER = `Yes. A broken kettle is refunded in full within 30 days. ${MARKUP}`;
export const POLICY = `A refund is given for a kettle or any other product that arrived broken, within 30 days. ${MARKUP}`;

export const calls = (name: string, given: object) =>
  streams(
    delta({ tool_calls: [{ index: 0, id: 'call-1', function: { name, arguments: JSON.stringify(given) } }] }),
    finish('tool_calls'),
    usage(84, 21),
  );

/** Answers by the request's system prompt. */
export const byPrompt =
  (script: Record<string, Behaviour>): Behaviour =>
  (response, request) =>
    script[JSON.parse(request.body).messages[0].content.split(/\W/)[0]](response, request);

export const supportModel = byPrompt({
  Sort: calls('completeWorkflowNode', { transitionName: 'refund', reason: 'The customer asks for money back' }),
  Answer: says(ANSWER),
});

/** An AI Decision between two LLM nodes, of which one searches. */
export async function defineSupport(admin: Client) {
  await admin.put('/v1/documents/refunds', { title: 'Refund policy', text: POLICY, readers: 'everyone' });
  await admin.put('/v1/agents/support', {
    title: 'Customer support',
    inputVariables: ['request'],
    outputVariable: 'response',
  });
  const nodes = [
    { ...START, label: 'Start' },
    {
      id: 'sort',
      type: 'ai-decision',
      label: 'Sort the request',
      prompt: 'Sort the request.',
      userMessage: '{{request}}',
      inputVariables: variables('request'),
    },
    llmNode({
      id: 'refund',
      label: 'Answer from policy',
      prompt: 'Answer from the policy.',
      rag: { contentRetriever: { key: 'liferay' } },
    }),
    llmNode({ id: 'other', label: MARKUP, prompt: 'Answer briefly.' }),
    { ...END, label: 'End' },
  ];
  await admin.put('/v1/workflows/support', connected(nodes, 'start>sort sort>refund sort>other* refund>end other>end'));
}

export const detailsOf = (page: Page) => page.getByRole('region', { name: 'Details' });
export const partOf = (page: Page, name: string) => detailsOf(page).getByRole('region', { name, exact: true });
/** A node of the graph, or a row of the waterfall. */
export const stepOf = (page: Page, label: string, state: string) =>
  page.getByRole('tabpanel').getByRole('button', { name: new RegExp(`^${label} .*${state}$`) });
export const sliderOf = (page: Page) => page.getByRole('slider', { name: 'Time' });

export async function choose(page: Page, item: string) {
  await page.getByRole('button', { name: 'More actions' }).click();
  await page.getByRole('menuitem', { name: item }).click();
}
