import { z } from 'zod';
import { distinct, HEADER_OF, Problem, type RoutedOperation } from '#kernel';
import { inputLayout, type InputField, type JsonSchema } from './input-layout.js';
import { streamBeside, withOwnRoute } from './routes.js';
import { UPLOAD_BODY, uploadParameters } from './upload.js';

/** Gives the schemas of replies, and gathers those with an id as components. */
class Components {
  readonly schemas: Record<string, unknown> = {};

  refer(schema: z.ZodType): unknown {
    const wrapped = z.toJSONSchema(z.object({ schema }), {
      unrepresentable: 'any',
      // Clients must ignore fields that they do not know, so replies are open.
      override: ({ jsonSchema }) => {
        if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      },
    });
    return this.hoisted(wrapped, '').properties?.schema;
  }

  /** A request may leave out what a reply always has, so its schemas get names of their own. */
  ofInput(field: InputField): InputField {
    return { ...field, schema: this.hoisted(field.schema, 'Input') };
  }

  private hoisted(schema: JsonSchema, suffix: string): JsonSchema {
    const text = JSON.stringify(schema).replace(/"#\/\$defs\/(\w+)"/g, `"#/components/schemas/$1${suffix}"`);
    const { $defs = {}, ...rest } = JSON.parse(text) as JsonSchema;
    for (const [name, definition] of Object.entries($defs)) this.schemas[name + suffix] = definition;
    return rest;
  }
}

const tagOf = ({ http }: RoutedOperation): string | undefined => http.path.split('/')[2];

function parameter({ name, place, schema, required }: InputField): object[] {
  if (place === 'body' || place === 'file') return [];
  return [{ name: place === 'header' ? HEADER_OF[name] : name, in: place, required, schema }];
}

const XML = { 'application/xml': { schema: { type: 'string' } } };

function requestBody(fields: InputField[], xml?: true): object | undefined {
  const file = fields.find((field) => field.place === 'file');
  if (file) return { required: true, content: { 'application/json': { schema: file.schema }, ...(xml && XML) } };
  const body = fields.filter((field) => field.place === 'body');
  if (body.length === 0) return undefined;
  const required = body.filter((field) => field.required).map((field) => field.name);
  const properties = Object.fromEntries(body.map((field) => [field.name, field.schema]));
  return {
    required: required.length > 0,
    content: { 'application/json': { schema: { type: 'object', properties, required } } },
  };
}

function describe(operation: RoutedOperation, stream: RoutedOperation | undefined, components: Components): object {
  const { upload, xml, file, picture, download } = operation.http;
  const fields = (upload ? uploadParameters(operation) : inputLayout(operation)).map((field) =>
    components.ofInput(field),
  );
  const streamHeaders =
    stream && stream !== operation ? inputLayout(stream).filter((field) => field.place === 'header') : [];
  const files = download && Object.fromEntries(download.map((type) => [type, { schema: { type: 'string' } }]));
  const json =
    stream === operation || files ? undefined : { 'application/json': { schema: components.refer(operation.output) } };
  const live = stream && { 'text/event-stream': { schema: { type: 'string', description: stream.summary } } };
  return {
    operationId: operation.name,
    summary: operation.summary,
    description: `Permission: \`${operation.permission}\`.`,
    tags: [tagOf(operation)],
    parameters: [...fields, ...streamHeaders].flatMap(parameter),
    requestBody: upload ? UPLOAD_BODY : requestBody(fields, xml),
    responses: {
      200: {
        description: 'Done',
        content: picture ? { 'image/*': {} } : { ...json, ...files, ...live, ...(xml && !file && XML) },
      },
      202: operation.kind === 'command' ? { description: 'Stored, but not yet in force', content: json } : undefined,
      default: {
        description: 'Refused',
        content: { 'application/problem+json': { schema: components.refer(Problem) } },
      },
    },
  };
}

const SECURITY_SCHEMES = {
  bearer: { type: 'http', scheme: 'bearer', description: "A key, or an access token of the tenant's sign-in provider" },
  session: {
    type: 'apiKey',
    in: 'cookie',
    name: 'runledger_session',
    description: 'Over HTTPS its name begins with `__Host-`. All but GET also need the header `X-CSRF-Token`',
  },
};

export function openApiDocument(operations: RoutedOperation[]): object {
  const components = new Components();
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of withOwnRoute(operations)) {
    const methods = (paths[operation.http.path] ??= {});
    methods[operation.http.method.toLowerCase()] = describe(operation, streamBeside(operation, operations), components);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Runledger', version: '1', license: { name: 'MIT', identifier: 'MIT' } },
    security: [{ bearer: [] }, { session: [] }],
    // Contexts load from the ground up, and a reader wants runs first.
    tags: distinct(operations.map(tagOf))
      .reverse()
      .map((name) => ({ name })),
    paths,
    components: { schemas: components.schemas, securitySchemes: SECURITY_SCHEMES },
  };
}
