import type { Message } from '../../domain/events.js';
import { ChatGatherer } from './chat-gatherer.js';
import { repeatable, type Asking, type Dialect } from './dialect.js';
import { unpacked } from './echo.js';

function messageOf(message: Message<string>, { refuses }: Asking): object {
  const { role, content, toolCalls, toolCallId = '' } = message;
  if (role === 'tool') return { role, content, tool_call_id: toolCallId };
  if (!toolCalls?.length) return { role, content };
  const { fields, calls } = message.echo && !refuses('echo') ? unpacked(message) : {};
  return {
    ...fields,
    role,
    content,
    tool_calls: toolCalls.map((call, index) => ({
      ...calls?.[index],
      id: call.id,
      type: 'function',
      function: repeatable(call),
    })),
  };
}

export const chatCompletions: Dialect = {
  path: '/chat/completions',
  body(asking) {
    const { model, messages, tools, schema, maxTokens, refuses } = asking;
    return {
      model,
      messages: messages.map((message) => messageOf(message, asking)),
      tools: tools?.map((tool) => ({ type: 'function', function: tool })),
      // Strict mode takes only a subset of JSON Schema, and the reply is validated here anyway.
      response_format: schema && { type: 'json_schema', json_schema: { name: 'answer', schema, strict: false } },
      // Ollama reads only the older name, and OpenAI's reasoning models only the newer.
      ...(maxTokens && { [refuses('max_tokens') ? 'max_completion_tokens' : 'max_tokens']: maxTokens }),
      stream: true,
      stream_options: refuses('usage') ? undefined : { include_usage: true },
    };
  },
  gatherer: (model) => new ChatGatherer(model),
};
