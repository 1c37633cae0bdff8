import type { Passage } from '#contract/retrieval';
import type { ModelReply, ModelRequest } from './events.js';
import { DECISION_TOOL } from './nodes/ai-decision.js';
import { END_OF_PASSAGES } from './nodes/consultation.js';
import { namedIn } from './nodes/named-in.js';
import { valueAt } from './text.js';

export const OFFLINE_MODEL = 'offline';
const NOTICE = '[offline model: it only quotes passages; no language model wrote this]';
const NOTHING_FOUND =
  'There is no passage to quote. Writing, editing or tagging a text takes a language model, which the operator names in OPENAI_MODEL.';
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

function answer(passages: readonly Passage[]): string {
  const quotes = passages.slice(0, QUOTED_PASSAGES).map(({ title, text }) => `From "${title}": ${text}`);
  return [NOTICE, ...(quotes.length > 0 ? quotes : [NOTHING_FOUND])].join('\n\n');
}

/** The built-in model, for trying Runledger with no model server: it quotes the best passages and decides by word overlap. */
export function offlineReply({ messages, tools }: ModelRequest<string>, passages: readonly Passage[]): ModelReply {
  const reply = { model: OFFLINE_MODEL, text: '', finishReason: 'stop' };
  const tool = tools?.find(({ name }) => name === DECISION_TOOL);
  if (!tool) return { ...reply, text: answer(passages) };
  const choices = valueAt(tool.parameters, ['properties', 'transitionName', 'enum']) as string[];
  const prompt = messages.find(({ role }) => role === 'system')?.content ?? '';
  const question = messages.at(-1)?.content.split(END_OF_PASSAGES).at(-1) ?? '';
  return { ...reply, ...decide(choices, prompt, question) };
}
