import { isObject, LIMITS } from '#kernel';
import type { ModelReply, ToolCall } from '../../domain/events.js';
import { argumentsOf, isJsonObject, textOf, tokensOf, type Gatherer } from './dialect.js';
import { packed } from './echo.js';

type Fields = Record<string, unknown>;

interface ToolCallFragment extends Fields {
  index?: number;
  id?: unknown;
  function?: { name?: unknown; arguments?: unknown };
}

interface Delta extends Fields {
  content?: string | { text?: string }[] | null;
  tool_calls?: ToolCallFragment[] | null;
  images?: { image_url?: { url?: string } }[] | null;
}

/** A chunk as servers really send it: any field may be missing. A whole reply has `message` in place of `delta`. */
interface Chunk {
  model?: unknown;
  choices?: { delta?: Delta | null; message?: Delta | null; finish_reason?: unknown }[] | null;
  usage?: { prompt_tokens?: unknown; completion_tokens?: unknown } | null;
}

const OF_MESSAGE = new Set('role content refusal tool_calls function_call images annotations audio index'.split(' '));
const OF_CALL = new Set(['index', 'id', 'type', 'function']);
/** These come in pieces. Any other text is repeated whole. */
const GROWING = /^(reasoning(_content|_text)?|thinking|text|summary)$/;

const noFields = (): Fields => Object.create(null) as Fields;
const continues = (last: unknown, next: unknown): last is Fields =>
  isObject(last) && isObject(next) && next.index !== undefined && last.index === next.index && last.type === next.type;

function merge(into: Fields, name: string, value: unknown): void {
  const known = Object.hasOwn(into, name) ? into[name] : undefined;
  if (value === null || name === '__proto__' || (value === '' && known !== undefined)) return;
  if (typeof known === 'string' && typeof value === 'string' && GROWING.test(name)) into[name] = known + value;
  else if (isObject(known) && isObject(value)) for (const each in value) merge(known, each, value[each]);
  else if (Array.isArray(known) && Array.isArray(value)) {
    for (const item of value as Fields[]) {
      const last: unknown = known.at(-1);
      if (continues(last, item)) for (const each in item) merge(last, each, item[each]);
      else known.push(item);
    }
  } else into[name] = value;
}

/** The openai package's own helper throws on, or merges, what some servers send. */
export class ChatGatherer implements Gatherer {
  tokens = tokensOf();
  length = 0;
  readonly pictures: string[] = [];
  private text = '';
  private finishReason = '';
  private readonly fields = noFields();
  private readonly calls: (ToolCall & { index: number | undefined; fields: Fields })[] = [];

  constructor(private model: string) {}

  add({ model, choices, usage }: Chunk): string {
    this.model = textOf(model) || this.model;
    if (usage) this.tokens = tokensOf(usage.prompt_tokens, usage.completion_tokens);
    const choice = choices?.[0];
    this.finishReason = textOf(choice?.finish_reason) || this.finishReason;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return '';
    const { content } = delta;
    const piece = Array.isArray(content)
      ? content.map((part) => textOf(part.text)).join('')
      : textOf(content) || textOf(delta.refusal);
    this.text += piece;
    this.length += piece.length;
    this.keepUnknown(this.fields, delta, OF_MESSAGE);
    for (const fragment of delta.tool_calls ?? []) this.addToolCall(fragment);
    for (const picture of delta.images ?? []) this.pictures.push(textOf(picture.image_url?.url));
    return piece;
  }

  reply(): ModelReply | undefined {
    const { model, text, finishReason, fields, calls } = this;
    if (!finishReason) return undefined;
    const reasoning = textOf(fields.reasoning) || textOf(fields.reasoning_content);
    const reply = { model, text, reasoning: reasoning || undefined, finishReason };
    if (calls.length === 0) return reply;
    const hasAny = (some: Fields): boolean => Object.keys(some).length > 0;
    const ofCalls = calls.map((call) => call.fields);
    return {
      ...reply,
      toolCalls: calls.map(({ id, name, arguments: given }) => ({ id, name, arguments: given })),
      echo: packed(
        { fields: hasAny(fields) ? fields : undefined, calls: ofCalls.some(hasAny) ? ofCalls : undefined },
        reasoning,
      ),
    };
  }

  private keepUnknown(into: Fields, from: Fields, known: ReadonlySet<string>): void {
    for (const name in from) {
      const value = from[name];
      if (known.has(name) || value === null) continue;
      this.length += typeof value === 'string' ? value.length : JSON.stringify(value).length;
      merge(into, name, value);
    }
  }

  private addToolCall(fragment: ToolCallFragment): void {
    const { index, function: part } = fragment;
    const [id, name, given] = [textOf(fragment.id), textOf(part?.name), argumentsOf(part?.arguments)];
    let call = this.calls.findLast((known) => index === undefined || known.index === index);
    const isTaken = id !== '' && this.calls.some((known) => known.id === id);
    // Neither index nor id can be trusted alone: a call begins where a name comes with a new id, or after a whole call.
    const follows = (last: ToolCall): boolean => given.startsWith('{') && isJsonObject(last.arguments);
    if (!call || (name && ((id && !isTaken) || follows(call)))) {
      if (this.calls.length >= LIMITS.replyCalls) return void (this.length = Infinity);
      const own = id && !isTaken ? id : `call_${this.calls.length}`;
      this.calls.push((call = { index, id: own, name, arguments: '', fields: noFields() }));
    }
    call.name ||= name;
    call.arguments += given;
    this.length += id.length + name.length + given.length;
    this.keepUnknown(call.fields, fragment, OF_CALL);
  }
}
