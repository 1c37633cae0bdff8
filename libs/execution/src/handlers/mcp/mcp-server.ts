import type { IncomingHttpHeaders } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { isObject } from '#kernel';
import type { CallerTools } from './caller-tools.js';

const PROTOCOL_HEADERS = ['accept', 'content-type', 'mcp-protocol-version'];

/** The SDK sends the code and the message. Its own error class would have clients repeat the code in the text. */
const protocolError = (code: ErrorCode, message: string): Error => Object.assign(new Error(message), { code });

/** Answers one POST, with a server that lives for it alone. */
export async function answerWith(tools: CallerTools, headers: IncomingHttpHeaders, body: unknown): Promise<Response> {
  const { server } = new McpServer({ name: 'Runledger', version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
    tools.list(params?.cursor).catch((error: unknown) => {
      const { status, detail } = tools.problemOf(error);
      throw protocolError(status < 500 ? ErrorCode.InvalidParams : ErrorCode.InternalError, detail);
    }),
  );
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const result = await tools.call(params.name, params.arguments ?? {});
    if (!result) throw protocolError(ErrorCode.InvalidParams, `There is no tool "${params.name}"`);
    return result;
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  const request = new Request('http://localhost/mcp', {
    method: 'POST',
    headers: PROTOCOL_HEADERS.flatMap((name): [string, string][] =>
      headers[name] === undefined ? [] : [[name, String(headers[name])]],
    ),
  });
  // A request that its own batch cancels would never be answered, and nor would the batch.
  const isCancellation = (message: unknown): boolean =>
    isObject(message) && message.method === 'notifications/cancelled';
  const parsedBody = Array.isArray(body) ? body.filter((message) => !isCancellation(message)) : body;
  try {
    return await transport.handleRequest(request, { parsedBody });
  } finally {
    await server.close();
  }
}
