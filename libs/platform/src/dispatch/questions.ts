import { Injectable } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { Question } from '#kernel';
import { assertOutsideTransaction } from '../database/transaction.js';
import { envelopeFor } from './bindings.js';

/** How a context asks another for an answer that it needs now. */
@Injectable()
export class Questions {
  constructor(private readonly bus: QueryBus) {}

  ask<Input, Answer>(question: Question<Input, Answer>, input: Input): Promise<Answer> {
    assertOutsideTransaction('Asking another context');
    return this.bus.execute(new (envelopeFor(question))([input]));
  }
}
