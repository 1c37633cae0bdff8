import { Inject, type Provider, type Type } from '@nestjs/common';
import { CommandHandler, QueryHandler } from '@nestjs/cqrs';
import type { Handler, Operation, Question, Subscription } from '#kernel';
import type { Consumer } from '../messaging/consumer.js';
import type { ReadModel, Rebuild } from '../rebuild/rebuild.js';

type Request = Operation | Question<never, unknown>;
export interface Binding {
  subject: Request | Subscription | ReadModel;
  method: string | symbol;
}

/** Accepts a method that can stand in for `F`. */
type MethodOf<F> = <Method extends F>(
  prototype: object,
  method: string | symbol,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

const BINDINGS = Symbol('bindings');
const ENVELOPE = Symbol('envelope');

export function bindingsOf(owner: object): Binding[] {
  return (Reflect.getOwnMetadata(BINDINGS, owner) as Binding[] | undefined) ?? [];
}

function bind(subject: Binding['subject']) {
  return (prototype: object, method: string | symbol): void => {
    Reflect.defineMetadata(
      BINDINGS,
      [...bindingsOf(prototype.constructor), { subject, method }],
      prototype.constructor,
    );
  };
}

/** Marks the method that carries out an operation. Its signature must fit the operation's schemas. */
export function Handles<O extends Operation>(operation: O): MethodOf<Handler<O>> {
  return bind(operation);
}

/** Marks the method that answers another context's question. */
export function Answers<Input, Answer>(question: Question<Input, Answer>): MethodOf<(input: Input) => Promise<Answer>> {
  return bind(question);
}

/** Marks the method that applies other contexts' events. */
export function Consumes(subscription: Subscription): MethodOf<Consumer['apply']> {
  return bind(subscription);
}

/** Marks the method that makes one tenant's part of a read model again from the events. */
export function Rebuilds(model: ReadModel): MethodOf<(rebuild: Rebuild) => Promise<void>> {
  return bind(model);
}

class Envelope {
  constructor(readonly args: unknown[]) {}
}

/** The buses know a message by its class, so each request gets one here, and contracts stay free of Nest. */
export function envelopeFor(request: Request): typeof Envelope {
  let envelope = Reflect.getOwnMetadata(ENVELOPE, request) as typeof Envelope | undefined;
  if (!envelope) {
    envelope = Object.defineProperty(class extends Envelope {}, 'name', { value: request.name });
    Reflect.defineMetadata(ENVELOPE, envelope, request);
  }
  return envelope;
}

export function invoke(owner: object, method: string | symbol, args: unknown[]): Promise<unknown> {
  return (Reflect.get(owner, method) as (...args: unknown[]) => Promise<unknown>).apply(owner, args);
}

function busHandler(owner: Type, request: Request, method: string | symbol): Provider {
  class BusHandler {
    constructor(@Inject(owner) private readonly instance: object) {}

    execute(envelope: Envelope): Promise<unknown> {
      return invoke(this.instance, method, envelope.args);
    }
  }
  (request.kind === 'command' ? CommandHandler : QueryHandler)(envelopeFor(request))(BusHandler);
  return BusHandler;
}

/** The classes as providers, with a command or query handler for each of their marked methods. */
export function withHandlers(...owners: Type[]): Provider[] {
  return owners.flatMap((owner) => [
    owner,
    ...bindingsOf(owner).flatMap(({ subject, method }) =>
      'kind' in subject ? [busHandler(owner, subject, method)] : [],
    ),
  ]);
}
