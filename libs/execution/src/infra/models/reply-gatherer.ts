import type { ModelReply } from '../../domain/events.js';

interface ToolCallFragment {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
}

interface Delta {
  content?: string | { text?: string }[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  tool_calls?: ToolCallFragment[] | null;
}

/** A chunk as servers really send it: any field may be missing. A whole reply has `message` in place of `delta`. */
export interface Chunk {
  model?: string;
  choices?: { delta?: Delta | null; message?: Delta | null; finish_reason?: string | null }[] | null;
  usage?: { prompt_tokens?: unknown; completion_tokens?: unknown } | null;
}

const count = (tokens: unknown): number | null =>
  Number.isSafeInteger(tokens) && Number(tokens) >= 0 ? Number(tokens) : null;

/** Puts a streamed reply together. The openai package's own helper throws on, or merges, what some servers send. */
export class ReplyGatherer {
  tokens: { inputTokens: number | null; outputTokens: number | null } = { inputTokens: null, outputTokens: null };
  text = '';
  private reasoning = '';
  private finishReason: string | undefined;
  private readonly calls: { index: number | undefined; id: string; name: string; arguments: string }[] = [];

  constructor(private model: string) {}

  add({ model, choices, usage }: Chunk): void {
    if (model && typeof model === 'string') this.model = model;
    if (usage) this.tokens = { inputTokens: count(usage.prompt_tokens), outputTokens: count(usage.completion_tokens) };
    const [choice] = choices ?? [];
    if (choice?.finish_reason) this.finishReason = choice.finish_reason;
    const delta = choice?.delta ?? choice?.message;
    const content = delta?.content ?? delta?.refusal ?? '';
    this.text += typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('');
    this.reasoning += delta?.reasoning ?? delta?.reasoning_content ?? '';
    for (const fragment of delta?.tool_calls ?? []) this.addToolCall(fragment);
  }

  get length(): number {
    return this.calls.reduce((sum, call) => sum + call.arguments.length, this.text.length + this.reasoning.length);
  }

  /** Undefined while the server has given no finish reason: a stream that is cut off ends without any error. */
  reply(): ModelReply | undefined {
    const { model, text, reasoning, finishReason } = this;
    const toolCalls = this.calls.length > 0 ? this.calls.map(({ index: _inStream, ...call }) => call) : undefined;
    return finishReason ? { model, text, toolCalls, reasoning: reasoning || undefined, finishReason } : undefined;
  }

  private addToolCall({ index, id, function: part }: ToolCallFragment): void {
    const name = part?.name ?? '';
    // Neither index nor id can be trusted alone: a call begins where a new id comes with a name.
    const begins = id && name && !this.calls.some((call) => call.id === id);
    let call = begins ? undefined : this.calls.findLast((known) => index === undefined || known.index === index);
    if (!call) this.calls.push((call = { index, id: id ?? `call_${this.calls.length}`, name, arguments: '' }));
    call.name ||= name;
    const given = part?.arguments ?? '';
    call.arguments += typeof given === 'string' ? given : JSON.stringify(given);
  }
}
