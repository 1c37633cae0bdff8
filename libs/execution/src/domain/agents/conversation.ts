import type { ModelReply, ModelRequest } from '../model-request.js';

/** The request that was sent, from one that goes on from an earlier request and its reply. */
export function wholeRequest(
  own: ModelRequest<string>,
  earlier: ModelRequest<string>,
  { text, toolCalls, echo, reasoning }: ModelReply,
): ModelRequest<string> {
  const { continues: _stored, messages, tools = earlier.tools, ...rest } = own;
  // Calls that were not offered get no answers, and a server refuses a call without one.
  const said = { role: 'assistant', content: text, toolCalls: earlier.schema ? undefined : toolCalls, echo } as const;
  return {
    ...rest,
    history: earlier.history,
    messages: [...earlier.messages, echo && reasoning ? { ...said, reasoning } : said, ...messages],
    tools: tools?.length ? tools : undefined,
  };
}
