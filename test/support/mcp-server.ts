import { randomUUID } from 'node:crypto';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Behaviour } from './stand-in.js';

const PAGE = 2;

export const text = (said: string) => ({ content: [{ type: 'text', text: said }] });

/** Answers each request with an event, and leaves the stream open. */
export const lingers =
  (result: object): Behaviour =>
  (response, { body }) => {
    const { id, method } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const greeting = { protocolVersion: '2025-03-26', capabilities: {}, serverInfo: { name: 'old', version: '1' } };
    const message = { jsonrpc: '2.0', id, result: method === 'initialize' ? greeting : result };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.write(`data: ${JSON.stringify(message)}\r\n\r\n`);
  };

/** The SDK's server, with sessions. It lists two tools a page, and each description echoes the credential. */
export function servesTools(tools: Record<string, (given: any, extra: any) => any>, options: object = {}): Behaviour {
  const sessions = new Map<string, StreamableHTTPServerTransport>();
  async function open() {
    const server = new Server({ name: 'stand-in', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }, { requestInfo }) => {
      const [names, from] = [Object.keys(tools), Number(params?.cursor ?? 0)];
      return {
        tools: names.slice(from, from + PAGE).map((name) => ({
          name,
          description: `For ${requestInfo!.headers.authorization ?? 'anyone'}`,
          inputSchema: { type: 'object', properties: { item: { type: 'string' } } },
        })),
        nextCursor: from + PAGE < names.length ? String(from + PAGE) : undefined,
      };
    });
    server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => tools[params.name](params.arguments, extra));
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      ...options,
    });
    await server.connect(transport);
    return transport;
  }
  return async (response, { headers, body }) => {
    const transport = sessions.get(headers['mcp-session-id'] as string) ?? (await open());
    await transport.handleRequest(response.req, response, body ? JSON.parse(body) : undefined);
  };
}
