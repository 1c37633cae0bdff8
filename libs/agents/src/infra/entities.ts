import { EntitySchema } from 'typeorm';
import { CODED_COLUMNS, CodedThings, jsonColumn, type CodedRow } from '#platform';
import type { Agent } from '../contract/index.js';

export type AgentRow = CodedRow & Omit<Agent, keyof CodedRow | 'builtIn'>;

export const Agents = new EntitySchema<AgentRow>({
  name: 'agents',
  schema: 'agents',
  columns: {
    ...CODED_COLUMNS,
    title: jsonColumn(),
    description: jsonColumn(),
    inputVariables: jsonColumn('input_variables'),
    outputVariable: jsonColumn('output_variable'),
    dataSources: { name: 'data_sources', type: 'text', array: true },
    roles: { type: 'text', array: true, nullable: true },
    active: { type: 'boolean' },
  },
});

export const agents = new CodedThings('agent', Agents);
