// The Responses API, used statelessly: the server keeps nothing, and gets its encrypted reasoning back.
import { LIMITS } from '#kernel';
import type { Message, ModelReply } from '../../domain/events.js';
import { argumentsOf, repeatable, textOf, tokensOf, type Dialect, type Gatherer } from './dialect.js';
import { packed, unpacked } from './echo.js';

type Parts = { text?: unknown; refusal?: unknown }[] | null;

interface Item {
  type?: string;
  content?: Parts;
  summary?: Parts;
  encrypted_content?: unknown;
  call_id?: unknown;
  name?: unknown;
  arguments?: unknown;
  result?: unknown;
}

interface Response {
  model?: unknown;
  status?: unknown;
  output?: Item[] | null;
  incomplete_details?: { reason?: unknown } | null;
  usage?: { input_tokens?: unknown; output_tokens?: unknown } | null;
}

/** An event of the stream, or a whole response, which has no type. */
interface StreamEvent extends Response {
  type?: string;
  delta?: unknown;
  item?: Item;
  response?: Response;
}

const ENDINGS = new Set(['response.completed', 'response.incomplete', 'response.failed']);
const TEXTS = new Set(['response.output_text.delta', 'response.refusal.delta']);

const textsOf = (parts: Parts | undefined): string[] =>
  (parts ?? []).map((part) => textOf(part.text) || textOf(part.refusal));

class ResponseGatherer implements Gatherer {
  tokens = tokensOf();
  length = 0;
  pictures: string[] = [];
  private text = '';
  private readonly items: Item[] = [];
  private whole: ModelReply | undefined;

  constructor(private readonly model: string) {}

  add(event: StreamEvent): string {
    const { type, item, response = {} } = event;
    if (type === undefined) this.end(event, textOf(event.status));
    else if (ENDINGS.has(type)) this.end(response, type.slice('response.'.length));
    else if (type === 'response.output_item.done' && item) this.items.push(item);
    const delta = textOf(event.delta);
    this.length += delta.length;
    if (type === undefined || !TEXTS.has(type)) return '';
    this.text += delta;
    return delta;
  }

  reply(): ModelReply | undefined {
    return this.whole;
  }

  private end({ model, output, incomplete_details: details, usage }: Response, status: string): void {
    if (!status) return;
    this.tokens = tokensOf(usage?.input_tokens, usage?.output_tokens);
    const items = output?.length ? output : this.items;
    const all = (type: string): Item[] => items.filter((item) => item.type === type);
    this.pictures = all('image_generation_call').map(({ result }) => `data:;base64,${textOf(result)}`);
    const thoughts = all('reasoning');
    const reasoning = thoughts.flatMap((item) => [...textsOf(item.summary), ...textsOf(item.content)]).join('\n');
    const calls = all('function_call').map((item, index) => ({
      id: textOf(item.call_id) || `call_${index}`,
      name: textOf(item.name),
      arguments: argumentsOf(item.arguments),
    }));
    // An item that is only an id points at something that was not stored.
    const kept = thoughts.filter((item) => Boolean(item.encrypted_content) || item.content?.length);
    const said = all('message').flatMap((item) => textsOf(item.content));
    this.whole = {
      model: textOf(model) || this.model,
      text: said.join('') || this.text,
      toolCalls: calls.length > 0 ? calls : undefined,
      reasoning: reasoning || undefined,
      echo: calls.length > 0 && kept.length > 0 ? packed({ items: kept }, reasoning) : undefined,
      finishReason:
        status === 'completed' ? (calls.length > 0 ? 'tool_calls' : 'stop') : textOf(details?.reason) || status,
    };
    this.length = calls.length > LIMITS.replyCalls ? Infinity : JSON.stringify(this.whole).length;
  }
}

function itemsOf(message: Message<string>): object[] {
  const { role, content, toolCalls = [], toolCallId = '' } = message;
  if (role === 'tool') return [{ type: 'function_call_output', call_id: toolCallId, output: content }];
  return [
    ...(unpacked(message).items ?? []),
    ...(content || toolCalls.length === 0 ? [{ type: 'message', role, content }] : []),
    ...toolCalls.map((call) => ({ type: 'function_call', call_id: call.id, ...repeatable(call) })),
  ];
}

export const responses: Dialect = {
  path: '/responses',
  body: ({ model, messages, tools, schema, maxTokens, refuses }) => ({
    model,
    input: messages.flatMap(itemsOf),
    // Strict is the default here, and takes only a subset of JSON Schema.
    tools: tools?.map((tool) => ({ type: 'function', ...tool, strict: false })),
    text: schema && { format: { type: 'json_schema', name: 'answer', schema, strict: false } },
    max_output_tokens: maxTokens,
    store: false,
    include: tools && !refuses('encrypted-reasoning') ? ['reasoning.encrypted_content'] : undefined,
    stream: true,
  }),
  gatherer: (model) => new ResponseGatherer(model),
};
