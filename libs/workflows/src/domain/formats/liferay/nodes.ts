// The parts of each kind of node, of a transition and of the workflow itself.
import { ownField } from '#kernel';
import { Assignees, type NodeType } from '../../../contract/index.js';
import { ACTIONS } from './actions.js';
import { LABELS, METADATA } from './drawing.js';
import { leaf, textOf } from './element.js';
import { isUnset, jsonPart, keptPart, same, textIn, textPart, written, type Part, type Values } from './parts.js';
import { assignmentPart } from './people.js';
import { isTrue, type NodeTag } from './schema.js';
import { expressionOf, languageOf, noteScript, SCRIPT_TAGS, scriptOf } from './scripts.js';
import { TASK_TIMERS } from './timers.js';

const EXPRESSION: Part = {
  tags: SCRIPT_TAGS,
  fields: ['expression'],
  read(found, note) {
    if (found.length === 0) return {};
    // Not a language of Liferay's. It lets a file be mended as a file.
    if (languageOf(found) === 'cel') return { expression: textOf(found, 'script')?.trim() };
    const expression = expressionOf(found);
    const advice =
      'write a CEL "expression" that gives the name of a transition, such as amount > 100 ? "high" : "low" ' +
      '(in the file, as a script whose language is cel)';
    if (expression === undefined) noteScript(found, 'as its condition', advice, note, 'expression');
    return { expression };
  },
  write(values, refuse) {
    const expression = textIn(values, 'expression', refuse)?.trim();
    const script = expression ? scriptOf(expression) : [];
    if (!script) refuse('a CEL expression, other than a constant or one comparison of vars.getFloat or vars.getDouble');
    return script ?? [];
  },
};

/** The import reads it, with the transitions, to tell the node's type. */
const INITIAL: Part = {
  tags: ['initial'],
  fields: [],
  read: () => ({}),
  write: ({ type }) => (type === 'start' ? [leaf('initial', 'true')] : []),
};

const ONLY_INITIATOR = { initiator: true };

const QUESTION: Part = {
  ...textPart('question', 'instructions', 'required'),
  fields: ['instructions', 'assignees'],
  read: (found) => ({ assignees: ONLY_INITIATOR, instructions: textOf(found, 'question') ?? '' }),
};

const NODE = [textPart('name', 'id', 'required'), LABELS, METADATA, keptPart('description')];
const STANDARD = [...NODE, ACTIONS, keptPart('timers', 'only a task has timers')];
const VARIABLES = [jsonPart('input-variables', 'inputVariables'), jsonPart('output-variables', 'outputVariables')];
const TIMEOUT = jsonPart('timeout', 'timeout');
const MODEL = [
  ...NODE,
  textPart('prompt', 'prompt', 'required'),
  textPart('user-message', 'userMessage', 'required'),
  ...VARIABLES,
  jsonPart('rag', 'rag'),
  jsonPart('tools', 'tools'),
  ...['model-location', 'model-name', 'model-provider'].map((tag) => keptPart(tag, '"model" chooses the model')),
  keptPart('parameters', 'the model runs with its own defaults'),
  keptPart('out-bound-event-name', "a run's events have fixed names"),
];

export const NODE_PARTS: Record<NodeTag, Part[]> = {
  state: [...STANDARD, INITIAL],
  condition: [...STANDARD, EXPRESSION],
  fork: STANDARD,
  join: STANDARD,
  'join-xor': STANDARD,
  task: [
    ...NODE,
    assignmentPart('assignments', 'assignees'),
    ACTIONS,
    TASK_TIMERS,
    keptPart('task-forms', '"outputVariables" names what an assignee may fill in'),
  ],
  'ask-a-human': [...NODE, QUESTION, ...VARIABLES],
  llm: MODEL,
  'ai-decision': MODEL,
  'http-request': [
    ...NODE,
    textPart('http-method', 'method'),
    textPart('url', 'url', 'required'),
    textPart('request-body', 'payload'),
    ...VARIABLES,
    TIMEOUT,
  ],
  service: [...NODE, textPart('java-delegate', 'delegate', 'required'), ...VARIABLES],
  'ai-hub-agent': [...NODE, textPart('agent-definition-external-reference-code', 'agent', 'required'), TIMEOUT],
};

const TAG_OF: Partial<Record<NodeType, NodeTag>> = {
  start: 'state',
  end: 'state',
  state: 'state',
  condition: 'condition',
  fork: 'fork',
  join: 'join',
  'join-xor': 'join-xor',
  task: 'task',
  llm: 'llm',
  'ai-decision': 'ai-decision',
  'http-request': 'http-request',
  service: 'service',
  agent: 'ai-hub-agent',
};

/** Liferay's task has no instructions or variables. `ask-a-human` has, but can only ask the initiator. */
function asksAHuman(task: Values): boolean {
  const says = (field: string): boolean => !isUnset(task, field);
  return (
    (typeof task.instructions === 'string' || ['inputVariables', 'outputVariables'].some(says)) &&
    !['actions', 'timers'].some(says) &&
    same(Assignees.safeParse(written(task, 'assignees')).data, Assignees.parse(ONLY_INITIATOR))
  );
}

/** The element that a native node becomes. */
export function tagOf(node: Values): NodeTag | undefined {
  if (node.type === 'task' && asksAHuman(node)) return 'ask-a-human';
  return typeof node.type === 'string' ? ownField<NodeTag | undefined>(TAG_OF, node.type) : undefined;
}

const DEFAULT: Part = {
  tags: ['default'],
  fields: ['default'],
  read: (found) => ({ default: isTrue(textOf(found, 'default') ?? 'true') }),
  write: (values) => [leaf('default', String(values.default === true))],
};

export const TRANSITION_PARTS = [
  textPart('target', 'to', 'required'),
  textPart('name', 'name', 'required'),
  LABELS,
  DEFAULT,
];

export const WORKFLOW_PARTS = [textPart('name', 'name'), textPart('description', 'description'), keptPart('version')];
