import type { Passage } from '#contract/retrieval';
import { TASK_TOOL } from './agents/toolbox.js';
import type { Message, ModelReply, ModelRequest, ToolCall, ToolDefinition } from './events.js';
import { DECISION_TOOL } from './nodes/ai-decision.js';
import { END_OF_PASSAGES } from './nodes/consultation.js';
import { namedIn } from './nodes/named-in.js';
import { valueAt } from './text.js';

export const OFFLINE_MODEL = 'offline';
const NOTICE = '[offline model: it only quotes passages; no language model wrote this]';
const NOTHING_FOUND =
  'There is no passage to quote. Writing, editing or tagging a text takes a language model, which the operator names in OPENAI_MODEL.';
const NO_PICTURE = 'It cannot make a picture. That takes a language model and an image model.';
const NO_STRUCTURE = 'the offline model cannot write to a schema; that takes a language model';
const PASSAGE = /<(passage[\d-]*) source="(?:[^"\\\n]|\\.)*" title="((?:[^"\\\n]|\\.)*)"[^\n]*>\n/g;
const QUOTED_PASSAGES = 2;

/** Cut to five letters, so that "vacations" meets "vacation" in any language with no stemmer. */
function wordsOf(text: string): Set<string> {
  const words =
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/\p{Ideographic}|[\p{L}\p{N}\p{M}]{3,}/gu) ?? [];
  return new Set(words.map((word) => word.replace(/s$/, '').slice(0, 5)));
}

/** A choice is described by its name, and by the prompt's sentences that name it and no other. */
function descriptionsOf(choices: readonly string[], prompt: string): Map<string, string> {
  const descriptions = new Map(choices.map((choice) => [choice, choice]));
  for (const sentence of prompt.split(/[.;!?\n。]/)) {
    const [choice, other] = namedIn(sentence, choices);
    if (choice !== undefined && other === undefined)
      descriptions.set(choice, `${descriptions.get(choice) ?? ''} ${sentence}`);
  }
  return descriptions;
}

function decide(choices: readonly string[], prompt: string, question: string): Partial<ModelReply> {
  const asked = wordsOf(question);
  const [best, second] = [...descriptionsOf(choices, prompt)]
    .map(([choice, description]) => ({
      choice,
      shared: [...wordsOf(description)].filter((word) => asked.has(word)).length,
    }))
    .sort((a, b) => b.shared - a.shared);
  // No words in reply to a tie: any of them might be the name of a transition.
  if (!best || best.shared === (second?.shared ?? 0)) return {};
  const reason = `The offline model chose by word overlap (${best.shared} shared), not by judgment.`;
  return {
    toolCalls: [
      { id: OFFLINE_MODEL, name: DECISION_TOOL, arguments: JSON.stringify({ transitionName: best.choice, reason }) },
    ],
  };
}

type Quotable = Pick<Passage, 'title' | 'text'>;

const quotesOf = (passages: readonly Quotable[]): string[] =>
  passages.slice(0, QUOTED_PASSAGES).map(({ title, text }) => `From "${title}": ${text}`);

/** What a tool's answer gives to quote: the best passages of a search, or what an offline subagent quoted. */
function quotesIn({ content }: Message<string>): string[] {
  if (content.startsWith(NOTICE)) return content.endsWith(NOTHING_FOUND) ? [] : [content.slice(NOTICE.length).trim()];
  const passages: Quotable[] = [];
  for (const { 0: opening, 1: tag = '', 2: title = '', index } of content.matchAll(PASSAGE)) {
    const from = index + opening.length;
    const text = content.slice(from, Math.max(content.indexOf(`\n</${tag}>`, from), from));
    if (passages.push({ title: title.replace(/\\(["\\])/g, '$1'), text }) === QUOTED_PASSAGES) break;
  }
  return quotesOf(passages);
}

const takes = ({ parameters }: ToolDefinition, name: string): boolean =>
  JSON.stringify(parameters.required) === `["${name}"]`;

/** One search if it may search, else the same question to each subagent. */
function callsFor(question: string, tools: readonly ToolDefinition[]): ToolCall[] {
  const call = (name: string, given: object, index = 0): ToolCall => ({
    id: `${OFFLINE_MODEL}_${index}`,
    name,
    arguments: JSON.stringify(given),
  });
  const search = tools.find((tool) => takes(tool, 'query') && /search/i.test(`${tool.name} ${tool.description}`));
  if (search) return [call(search.name, { query: question })];
  const task = tools.find(({ name }) => name === TASK_TOOL);
  const subagents = task && valueAt(task.parameters, ['properties', 'subagent_type', 'enum']);
  return (Array.isArray(subagents) ? subagents : []).map((type, index) =>
    call(TASK_TOOL, { subagent_type: type, description: question }, index),
  );
}

/** The built-in model, for trying Runledger with no model server: it quotes the best passages and decides by word overlap. */
export function offlineReply(request: ModelRequest<string>, passages: readonly Passage[]): ModelReply {
  const { messages, tools = [], schema } = request;
  const reply = { model: OFFLINE_MODEL, text: '', finishReason: 'stop' };
  if (schema) return { ...reply, text: NOTICE, misfit: NO_STRUCTURE };
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const question = messages[asked]?.content.split(END_OF_PASSAGES).at(-1) ?? '';

  const decision = tools.find(({ name }) => name === DECISION_TOOL);
  const choices = decision && valueAt(decision.parameters, ['properties', 'transitionName', 'enum']);
  if (Array.isArray(choices)) {
    const prompt = messages.find(({ role }) => role === 'system')?.content ?? '';
    return { ...reply, ...decide(choices as string[], prompt, question) };
  }

  const answers = messages.slice(asked + 1).filter(({ role }) => role === 'tool');
  const toolCalls = answers.length > 0 ? [] : callsFor(question, tools);
  if (toolCalls.length > 0) return { ...reply, toolCalls, finishReason: 'tool_calls' };
  const quotes = [...new Set([...quotesOf(passages), ...answers.flatMap(quotesIn)])];
  const paints = tools.some(
    (tool) => takes(tool, 'description') && /picture|image/i.test(`${tool.name} ${tool.description}`),
  );
  const said = [...(paints ? [NO_PICTURE] : []), ...quotes];
  return { ...reply, text: [NOTICE, ...(said.length > 0 ? said : [NOTHING_FOUND])].join('\n\n') };
}
