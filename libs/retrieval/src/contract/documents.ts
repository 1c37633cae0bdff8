import { z } from 'zod';
import {
  ByCode,
  ByCodeIfMatch,
  Code,
  Codes,
  defineEvent,
  defineOperation,
  Deleted,
  JsonObject,
  LIMITS,
  PageRequest,
  pageSchema,
  Timestamp,
  Title,
} from '#kernel';
import { Readers } from './readers.js';

const URL_LENGTH = 2000;
export const PATH_LENGTH = 2000;

/** It is shown as a link to the source, so it must not be one that runs code. */
const Link = z
  .string()
  .min(1)
  .max(URL_LENGTH)
  .refine(
    (link) => !/^(javascript|vbscript|data):$/.test(URL.parse(link)?.protocol ?? ''),
    'must not be a javascript:, vbscript: or data: address',
  );

const Fields = JsonObject.refine((fields) => JSON.stringify(fields).length <= LIMITS.fieldsLength, {
  error: `must be at most ${LIMITS.fieldsLength} characters of JSON`,
  when: ({ issues }) => issues.length === 0,
}).meta({ type: 'object', additionalProperties: true });

export const Origin = z
  .object({
    kind: z.enum(['file', 'crawl']),
    collection: z
      .string()
      .nullable()
      .describe('What it was loaded with: a crawled data source, or an ingested folder, which only builders see'),
    path: z.string().describe("The file's path within the collection, or the page's address"),
    digest: z.string().describe('Changes when what was read changes'),
  })
  .meta({ id: 'DocumentOrigin' });
export type Origin = z.infer<typeof Origin>;

const DocumentFields = z.object({
  code: Code,
  title: Title,
  url: Link.nullable(),
  type: Code.nullable(),
  tags: Codes,
  fields: JsonObject,
  dataSource: Code.nullable(),
  readers: Readers,
  origin: Origin.nullable().describe('Null for a text that was put as it is'),
});
export type DocumentFields = z.infer<typeof DocumentFields>;

export const DocumentSummary = DocumentFields.extend({ version: z.int(), updatedAt: Timestamp }).meta({
  id: 'DocumentSummary',
});
export type DocumentSummary = z.infer<typeof DocumentSummary>;

export const DocumentView = DocumentSummary.extend({ text: z.string() }).meta({ id: 'Document' });
export type DocumentView = z.infer<typeof DocumentView>;

/** What a client says about a document, other than its title and text. */
export const DocumentMetadata = z.strictObject({
  url: Link.nullish(),
  type: Code.nullish(),
  tags: Codes.default([]),
  fields: Fields.optional(),
  dataSource: Code.nullish().describe('Without one, the document lies in the library'),
  readers: Readers,
});
export type DocumentMetadata = z.infer<typeof DocumentMetadata>;

export const Collection = z.string().min(1).max(PATH_LENGTH);

export const putDocument = defineOperation({
  name: 'putDocument',
  kind: 'command',
  summary: 'Store a document and index it. Replacing one takes being among its readers, or an admin',
  permission: 'documents:write',
  http: { method: 'PUT', path: '/v1/documents/{code}', etag: 'version' },
  input: ByCodeIfMatch.extend({
    title: Title,
    text: z.string().describe(`At most ${LIMITS.documentLength} characters`),
    ...DocumentMetadata.shape,
  }),
  output: DocumentView,
});

export const putDocumentMetadata = defineOperation({
  name: 'putDocumentMetadata',
  kind: 'command',
  summary: "Replace a document's readers and other metadata, and keep its text and origin",
  permission: 'documents:write',
  http: { method: 'PUT', path: '/v1/documents/{code}/metadata', etag: 'version' },
  input: ByCodeIfMatch.extend({
    title: Title.optional().describe('Without one, the title stays'),
    ...DocumentMetadata.shape,
  }),
  output: DocumentSummary,
});

export const getDocument = defineOperation({
  name: 'document',
  kind: 'query',
  summary: 'Read a document, as one of its readers or an admin',
  permission: 'documents:read',
  http: { method: 'GET', path: '/v1/documents/{code}', etag: 'version' },
  input: ByCode,
  output: DocumentView,
});

export const listDocuments = defineOperation({
  name: 'documents',
  kind: 'query',
  summary: 'List the documents that the caller may read, without their text',
  permission: 'documents:read',
  http: { method: 'GET', path: '/v1/documents' },
  input: PageRequest.extend({
    dataSource: Code.optional().describe('Only the documents of this data source'),
    collection: Collection.optional().describe('Only those whose origin is this collection'),
    type: Code.optional(),
    tag: Code.optional(),
    title: Title.optional().describe('Only those whose title holds this text, in any letter case'),
  }),
  output: pageSchema(DocumentSummary),
});

export const deleteDocument = defineOperation({
  name: 'deleteDocument',
  kind: 'command',
  summary: 'Delete a document, as one of its readers or an admin',
  permission: 'documents:write',
  http: { method: 'DELETE', path: '/v1/documents/{code}' },
  input: ByCodeIfMatch,
  output: Deleted,
});

/** `body` names the text, which lies in a table of its own: it is the SHA-256 of the text as a JSON string. */
export const DocumentStored = defineEvent({
  type: 'DocumentStored',
  data: DocumentFields.extend({ body: z.string() }),
});
export const DocumentDeleted = defineEvent({ type: 'DocumentDeleted', data: ByCode });
