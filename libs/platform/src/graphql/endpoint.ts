import type { FastifyInstance } from 'fastify';
import { GraphQLError, type DocumentNode, type ExecutionResult } from 'graphql';
import mercurius from 'mercurius';
import { isObject, ON_BEHALF_OF, parseSentJson, RunledgerError, type Operation, type Problem } from '#kernel';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import { fromFramework } from '../rest/problems.js';
import { bodyText } from '../rest/request-input.js';
import { whenGone } from '../rest/routes.js';
import { Budget, requireFewFields } from './cost.js';
import { graphqlSchema, presentedIn, type RequestContext } from './schema.js';

const MAX_TOKENS = 20_000;
const MAX_ERRORS = 100;

/** Mercurius wraps the errors of validation, and those of variables, in one of its own. */
function unwrapped(error: GraphQLError): GraphQLError[] {
  const inner: unknown = isObject(error.originalError) ? error.originalError.errors : undefined;
  return Array.isArray(inner) ? inner.map((cause: Error) => new GraphQLError(cause.message)) : [error];
}

function problemOf(error: GraphQLError, dispatcher: Dispatcher): Problem {
  const cause = fromFramework(error.originalError);
  if (cause instanceof RunledgerError || error.path) return dispatcher.problemOf(cause ?? error);
  return new RunledgerError('malformed', error.message).toProblem();
}

/** An error's extensions are the problem that REST would answer with. */
function withProblems(
  result: ExecutionResult,
  dispatcher: Dispatcher,
): { statusCode: number; response: ExecutionResult } {
  const errors = (result.errors ?? [])
    .flatMap(unwrapped)
    .slice(0, MAX_ERRORS)
    .map((error) => {
      const { detail, ...extensions } = problemOf(error, dispatcher);
      return new GraphQLError(detail, { nodes: error.nodes, path: error.path, extensions });
    });
  const whole = errors.find(({ path, extensions }) => !path || extensions.status === 401);
  return { statusCode: Number(whole?.extensions.status ?? 200), response: { data: result.data ?? null, errors } };
}

/** A browser cannot set a WebSocket's headers, so the credential may come in the `connection_init` payload. */
function authorizationIn(payload: unknown): Partial<RequestContext> {
  const entry = Object.entries(isObject(payload) ? payload : {}).find(([name]) => /^authorization$/i.test(name));
  return typeof entry?.[1] === 'string' ? { authorization: entry[1] } : {};
}

export async function addGraphql(app: FastifyInstance, dispatcher: Dispatcher, operations: Operation[]): Promise<void> {
  // Fastify's own parser refuses a key named `__proto__`, which is an ordinary variable name here.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request: unknown, body: Buffer) =>
    Promise.resolve().then(() => parseSentJson(bodyText(body), 'The body')),
  );
  await app.register(mercurius, {
    schema: graphqlSchema(dispatcher, operations),
    graphql: { parseOptions: { maxLexicalTokens: MAX_TOKENS } },
    context: (request, reply): RequestContext => ({
      presented: request,
      onBehalfOf: request.headers[ON_BEHALF_OF.toLowerCase()],
      gone: whenGone(reply).signal,
      budget: new Budget(),
    }),
    errorFormatter: (result, context) => {
      const formatted = withProblems(result, dispatcher);
      const retryAfter = formatted.response.errors?.find(({ extensions }) => extensions.retryAfter)?.extensions
        .retryAfter;
      if (formatted.statusCode === 429) (context as Partial<typeof context>).reply?.header('retry-after', retryAfter);
      return formatted;
    },
    subscription: {
      context: (_socket, request): RequestContext => ({
        presented: request,
        gone: new AbortController().signal,
        budget: new Budget(),
      }),
      onConnect: ({ payload }: { payload: unknown }) => authorizationIn(payload),
    },
  });
  const bounded = (_schema: unknown, document: DocumentNode): Promise<void> =>
    Promise.resolve(document).then(requireFewFields);
  app.graphql.addHook('preValidation', bounded);
  app.graphql.addHook('preSubscriptionExecution', bounded);
  // Here too, since introspection runs no operation.
  app.graphql.addHook<RequestContext>('preExecution', async (_schema, _document, context) => {
    await (context.principal = dispatcher.authenticate(presentedIn(context)));
  });
  app.graphql.addHook<RequestContext>('onResolution', (execution, context) => {
    if ((context as Partial<RequestContext>).pending) execution.extensions = { inForce: false };
    return Promise.resolve();
  });
}
