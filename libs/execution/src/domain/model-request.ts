// What is asked of a model and what it answers, as the ledger holds them for ever.
import type { Json, JsonObject } from '#kernel';
import type { Image } from '../contract/index.js';

export type ToolCall = Record<'id' | 'name' | 'arguments', string>;

export interface Message<Text> {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: Text;
  toolCalls?: ToolCall[];
  toolCallId?: string;
  echo?: JsonObject;
  /** Only with an echo, which may point into it. */
  reasoning?: string;
}

export type ToolDefinition = Record<'name' | 'description', string> & { parameters: JsonObject };

/** A turn of a chat: another run, with a salted digest of the two texts that are taken from it. */
export interface TurnRef {
  run: string;
  digest: string;
}

export interface ModelRequest<Text> {
  /** Absent for the default model. */
  model?: string;
  /** The events of an earlier request and of its reply. Their messages come first, and its history and tools hold. */
  continues?: { request: number; reply: number };
  /** Sent after the system messages at the beginning, each turn as a user's and an assistant's message. */
  history?: TurnRef[];
  messages: Message<Text>[];
  tools?: ToolDefinition[];
  /** The JSON Schema that the reply is to fit. */
  schema?: JsonObject;
  /** Its tokens are not passed on to clients. */
  stream?: false;
  /** It asks for a summary of a conversation, and is no turn of it. */
  summarises?: true;
}

export interface ModelReply {
  model: string;
  text: string;
  toolCalls?: ToolCall[];
  reasoning?: string;
  /** What the server wants back with this message on later turns, such as its reasoning. */
  echo?: JsonObject;
  finishReason: string;
  /** Where a schema was given: the value if it fits, else what does not. */
  structured?: Json;
  misfit?: string;
  /** The pictures that came with it. */
  images?: Omit<Image, 'url'>[];
  /** The part of the request that the server refuses, and that was not sent. */
  leftOut?: 'tools' | 'schema';
}
