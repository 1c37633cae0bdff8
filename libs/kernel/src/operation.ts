import { z } from 'zod';
import type { Caller, Operator, Presented, Principal } from './caller.js';
import type { OperatorPermission, Permission } from './permissions.js';

interface Described {
  /** Also the GraphQL field and the OpenAPI operation id. */
  name: string;
  summary: string;
  permission: Permission;
  /** One flat object: path parameters, headers, and the query string or the body's fields. */
  input: z.ZodObject;
  output: z.ZodType;
}

/** A server-sent event. No field holds a line break. */
export interface Frame {
  id?: number;
  event: string;
  data: string;
}

/** The output of an operation whose route is a download. REST sends the text alone. */
export const TextFile = z
  .object({ name: z.string(), mediaType: z.string(), text: z.string() })
  .meta({ id: 'TextFile' });
export type TextFile = z.infer<typeof TextFile>;

/** What the handler of a download gives. A failure after the first piece can only cut the connection. */
export interface Download extends Omit<TextFile, 'text'> {
  pieces: Iterable<string> | AsyncIterable<string>;
  /** What a browser may do with it, as a Content-Security-Policy. By default, nothing. */
  policy?: string;
}

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** With `{field}` for each path parameter. */
  path: string;
  /** The input field that takes the whole body as text. */
  file?: string;
  /** The file that it takes or gives may be XML. An output that is text is then sent as it is. */
  xml?: true;
  /** The input field that takes the whole of a JSON body which is in another product's format. */
  foreign?: { field: string; recognises: (body: unknown) => boolean };
  /** Its output has a picture's `mediaType` and `base64`, and is sent as that picture. */
  picture?: true;
  /** Its output is a `TextFile` of one of these media types, which is sent as it is made. */
  download?: readonly string[];
  /** The output field that is sent as the ETag. */
  etag?: string;
  /** The input field that takes the whole body as bytes. The other fields then stand in the query string. */
  upload?: string;
  /** How a subscription's output is sent as an event. By default it is numbered by `seq` and named by `type`. */
  frame?: (output: never) => Frame;
}

/** What a client can ask for. REST, OpenAPI and GraphQL are all derived from it. */
export interface RoutedOperation extends Described {
  /** A subscription gives many outputs. Where it shares its path with a query, it is chosen by `Accept`. */
  kind: 'command' | 'query' | 'subscription';
  http: Route;
}

/** A GraphQL field on another operation's output. Its input has the `keys` of many parents, and it answers each. */
export interface Relation extends Described {
  kind: 'relation';
  field: string;
  /** The name of each parent type, with the parent's field that is the key. */
  parents: Readonly<Record<string, string>>;
}

export type Operation = RoutedOperation | Relation;

export function defineOperation<const O extends Operation>(operation: O): O {
  return operation;
}

export type InputOf<O extends Operation> = z.output<O['input']>;
export type OutputOf<O extends Operation> = z.output<O['output']>;

type ResultOf<O extends Operation> = O['kind'] extends 'subscription'
  ? AsyncIterable<OutputOf<O>>
  : O['kind'] extends 'relation'
    ? OutputOf<O>[]
    : O extends { http: { download: readonly string[] } }
      ? Download
      : OutputOf<O>;

/** `gone` aborts when the client stops waiting. */
export type Handler<O extends Operation> = (
  caller: O['permission'] extends OperatorPermission ? Operator : Caller,
  input: InputOf<O>,
  gone: AbortSignal,
) => Promise<ResultOf<O>>;

/** What one context asks another when it needs the answer now. Clients cannot reach it. */
export interface Question<Input, Answer> {
  kind: 'question';
  name: string;
  /** Never set: it carries the types. */
  signature?: (input: Input) => Answer;
}

export function defineQuestion<Input, Answer>(name: string): Question<Input, Answer> {
  return { kind: 'question', name };
}

/** The dispatcher's question to whichever context knows credentials. It throws where there is none that is valid. */
export const whoHolds = defineQuestion<Presented, Principal>('whoHolds');
