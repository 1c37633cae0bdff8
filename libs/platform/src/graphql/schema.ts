import DataLoader from 'dataloader';
import {
  getNullableType,
  GraphQLError,
  GraphQLObjectType,
  GraphQLSchema,
  type GraphQLFieldConfig,
  type GraphQLOutputType,
} from 'graphql';
import type { z } from 'zod';
import type { Download, Operation, Presented, Principal, Relation } from '#kernel';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import { Budget } from './cost.js';
import { capitalised, TypeDeriver } from './types.js';

export interface RequestContext {
  presented: Presented;
  /** From a WebSocket's first message, in place of the header. */
  authorization?: string;
  /** The header, which stands for the argument of that name in each operation that has one. */
  onBehalfOf?: string | string[];
  gone: AbortSignal;
  budget: Budget;
  principal?: Promise<Principal>;
  loaders?: Map<string, DataLoader<unknown, unknown>>;
  /** Set when a write is stored but not yet in force. */
  pending?: boolean;
}

export function presentedIn({ presented, authorization }: RequestContext): Presented {
  const { method, ip, headers } = presented;
  return authorization === undefined ? presented : { method, ip, headers: { ...headers, authorization } };
}

type Args = Record<string, unknown>;
type Field = GraphQLFieldConfig<Args, RequestContext, Args>;

/** GraphQL clients send null for an argument that they leave out. It is kept only where one must be given. */
function given({ input }: Operation, args: Args): Args {
  const isNeeded = (name: string): boolean =>
    (input.shape[name] as z.ZodType | undefined)?.safeParse(undefined).success === false;
  return Object.fromEntries(Object.entries(args).filter(([name, value]) => value !== null || isNeeded(name)));
}

class SchemaBuilder {
  private readonly types = new TypeDeriver<RequestContext>((type) => this.relationsOf(type));

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly operations: Operation[],
  ) {}

  root(name: string, kind: Operation['kind']): GraphQLObjectType {
    const fields = this.operations
      .filter((operation) => operation.kind === kind)
      .map((o) => [o.name, this.field(o)] as const);
    return new GraphQLObjectType({ name, fields: Object.fromEntries(fields) });
  }

  private signature(operation: Operation, shape = operation.input.shape): Field {
    const name = capitalised(operation.name);
    return {
      description: operation.summary,
      // Nullable, so that one refused field leaves its neighbours' data standing.
      type: getNullableType(this.types.output(operation.output, `${name}Result`)) as GraphQLOutputType,
      args: this.types.inputs(shape, name),
    };
  }

  private async run(operation: Operation, input: Args, context: RequestContext): Promise<unknown> {
    context.budget.spendOperation();
    const principal = await (context.principal ??= this.dispatcher.authenticate(presentedIn(context), false));
    const fromHeader = 'onBehalfOf' in operation.input.shape && { onBehalfOf: context.onBehalfOf };
    const raw = { ...fromHeader, ...given(operation, input) };
    const { output, inForce } = await this.dispatcher.dispatch(operation, principal, raw, context.gone);
    if (operation.kind === 'command') {
      // The write may have changed the caller's own rights, or what the loaders hold.
      context.principal = context.loaders = undefined;
      context.pending ||= !inForce;
    }
    return operation.kind !== 'relation' && operation.http.download
      ? context.budget.gather(output as Download)
      : output;
  }

  private field(operation: Operation): Field {
    const signature = this.signature(operation);
    if (operation.kind !== 'subscription') {
      return { ...signature, resolve: (_root, args, context) => this.run(operation, args, context) };
    }
    return {
      ...signature,
      resolve: (item, _args, context) => {
        context.budget = new Budget();
        return item;
      },
      subscribe: (_root, args, context) => this.listen(operation, args, context),
    };
  }

  private async listen(
    operation: Operation,
    args: Args,
    context: RequestContext,
  ): Promise<AsyncIterableIterator<unknown>> {
    const end = new AbortController();
    const presented = presentedIn(context);
    const items = await this.dispatcher
      .authenticate(presented)
      .then((principal) => this.dispatcher.subscribe(operation, presented, principal, given(operation, args), end))
      .catch((error: unknown) => {
        // Errors on a WebSocket do not pass the endpoint's formatter.
        const { detail, ...extensions } = this.dispatcher.problemOf(error);
        throw new GraphQLError(detail, { extensions });
      });
    const iterator = items[Symbol.asyncIterator]();
    const stoppable: AsyncIterableIterator<unknown> = {
      next: () => iterator.next(),
      // A generator that waits for its next item takes no `return` until it is woken.
      return: async () => {
        end.abort();
        return (await iterator.return?.()) ?? { done: true, value: undefined };
      },
      [Symbol.asyncIterator]: () => stoppable,
    };
    return stoppable;
  }

  private relationsOf(type: string): Record<string, Field> {
    const fields = this.operations.flatMap((operation) => {
      const key = operation.kind === 'relation' && operation.parents[type];
      return key ? [[operation.field, this.relation(operation, key)] as const] : [];
    });
    return Object.fromEntries(fields);
  }

  private relation(relation: Relation, key: string): Field {
    const { keys: _fromParents, ...shape } = relation.input.shape;
    return {
      ...this.signature(relation, shape),
      resolve: (parent, args, context) => {
        const name = `${relation.name} ${JSON.stringify(args)}`;
        const loaders = (context.loaders ??= new Map<string, DataLoader<unknown, unknown>>());
        const loader =
          loaders.get(name) ??
          new DataLoader((keys) => this.run(relation, { ...args, keys }, context) as Promise<unknown[]>);
        loaders.set(name, loader);
        return loader.load(parent[key]);
      },
    };
  }
}

export function graphqlSchema(dispatcher: Dispatcher, operations: Operation[]): GraphQLSchema {
  const builder = new SchemaBuilder(dispatcher, operations);
  const subscription = operations.some(({ kind }) => kind === 'subscription');
  return new GraphQLSchema({
    query: builder.root('Query', 'query'),
    mutation: builder.root('Mutation', 'command'),
    subscription: subscription ? builder.root('Subscription', 'subscription') : undefined,
  });
}
