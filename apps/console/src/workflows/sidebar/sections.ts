// How a node's settings are named and grouped. The node's schema says which it has; these are Liferay's words for them.

export interface Section {
  title: string;
  fields: string[];
  note?: string;
}

const VARIABLES: Section = { title: 'Variables', fields: ['inputVariables', 'outputVariables'] };
const TIMEOUT: Section = { title: 'Connection Timeout', fields: ['timeout'] };
const MODEL: Section[] = [
  { title: 'Prompt', fields: ['prompt', 'inputVariables', 'outputVariables', 'userMessage'] },
  { title: 'Retrieval-Augmented Generation', fields: ['rag'] },
  { title: 'Tools', fields: ['tools'] },
  { title: 'Model', fields: ['model'] },
];

const OF_TYPE: Partial<Record<string, Section[]>> = {
  llm: MODEL,
  'ai-decision': MODEL,
  'http-request': [
    { title: 'HTTP Endpoint', fields: ['url', 'method'] },
    { title: 'Payload', fields: ['payload'] },
    VARIABLES,
    TIMEOUT,
    {
      title: 'Authentication',
      fields: ['credential'],
      note: 'The request is made on behalf of the signed-in user, and its Authorization header is set automatically.',
    },
    { title: 'Retries', fields: ['retry'] },
  ],
  service: [{ title: 'Service', fields: ['delegate', 'params'] }, VARIABLES],
  agent: [{ title: 'AI Hub Agent', fields: ['agent'] }, TIMEOUT],
  condition: [{ title: 'Condition', fields: ['expression'] }],
  task: [
    { title: 'Assignments', fields: ['assignees', 'instructions'] },
    VARIABLES,
    { title: 'Timers', fields: ['timers'] },
  ],
};

const OF_ANY: Section[] = [
  { title: 'Settings', fields: ['params'] },
  VARIABLES,
  { title: 'Actions', fields: ['actions'] },
];

export const LABELS = new Map(
  Object.entries({
    inputVariables: 'Input Variables',
    outputVariables: 'Output Variables',
    userMessage: 'User Message',
    rag: 'Content Retriever',
    url: 'URL',
    method: 'HTTP Method',
    timeout: 'Value in Milliseconds',
    credential: 'Secret',
    delegate: 'Java Delegate',
    agent: 'Agent Definition External Reference Code',
    params: 'Parameters',
  }),
);

/** Each field stands in the first section that names it, and one that none names under "More". */
export function sectionsOf(type: string, fields: readonly string[]): Section[] {
  const left = new Set(fields);
  return [...(OF_TYPE[type] ?? []), ...OF_ANY, { title: 'More', fields: [...fields] }]
    .map((section) => ({ ...section, fields: section.fields.filter((field) => left.delete(field)) }))
    .filter((section) => section.fields.length > 0);
}
