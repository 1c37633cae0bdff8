import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import type { Operation } from '#kernel';
import type { Consumer } from '../messaging/consumer.js';
import type { Rebuild, Rebuilder } from '../rebuild/rebuild.js';
import { bindingsOf, invoke, type Binding } from './bindings.js';

/** What the loaded contexts offer and consume. */
@Injectable()
export class Catalog {
  constructor(private readonly discovery: DiscoveryService) {}

  operations(): Operation[] {
    return this.bindings().flatMap(({ subject }) => ('permission' in subject ? [subject] : []));
  }

  consumers(): Consumer[] {
    return this.bindings().flatMap(({ subject, owner, method }): Consumer[] => {
      if (!('consumer' in subject)) return [];
      return [{ ...subject, apply: (...args) => invoke(owner, method, args) as Promise<void> }];
    });
  }

  /** Each comes after those that it names. */
  rebuilders(): Rebuilder[] {
    const all = this.bindings().flatMap(({ subject, owner, method }): Rebuilder[] => {
      if (!('readModel' in subject)) return [];
      return [{ ...subject, run: (rebuild: Rebuild) => invoke(owner, method, [rebuild]) as Promise<void> }];
    });
    const withEarlier = (rebuilder: Rebuilder): Rebuilder[] => [
      ...all.filter(({ readModel }) => rebuilder.after.includes(readModel)).flatMap(withEarlier),
      rebuilder,
    ];
    return [...new Set(all.flatMap(withEarlier))];
  }

  private bindings(): (Binding & { owner: object })[] {
    return this.discovery
      .getProviders()
      .flatMap(({ metatype, instance }) =>
        (metatype ? bindingsOf(metatype) : []).map((binding) => ({ ...binding, owner: instance as object })),
      );
  }
}
