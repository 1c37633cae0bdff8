import { Module, type DynamicModule, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { APP_FILTER, DiscoveryModule } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import { Database } from './database/database.js';
import { Catalog } from './dispatch/catalog.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { Questions } from './dispatch/questions.js';
import { HttpApi } from './http-api.js';
import { Ledger } from './ledger/ledger.js';
import { Log } from './log.js';
import { InProcessTransport } from './messaging/in-process-transport.js';
import { Inbox } from './messaging/inbox.js';
import { Outbox } from './messaging/outbox.js';
import { Transport } from './messaging/transport.js';
import { OutboundClient } from './outbound/outbound-client.js';
import { HealthController } from './rest/health.controller.js';
import { ProblemFilter } from './rest/problem.filter.js';
import { Settings } from './settings/settings.js';

@Module({})
export class PlatformModule implements OnModuleInit, OnApplicationShutdown {
  constructor(
    private readonly catalog: Catalog,
    private readonly inbox: Inbox,
    private readonly outbox: Outbox,
    private readonly outbound: OutboundClient,
  ) {}

  static forRoot(settings: Settings, db: Database, log: Log): DynamicModule {
    const transport = new InProcessTransport();
    const outbox = new Outbox(db, transport, log);
    const shared = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Database, useValue: db },
      { provide: Transport, useValue: transport },
      { provide: Outbox, useValue: outbox },
      { provide: Inbox, useValue: new Inbox(db) },
      { provide: Ledger, useValue: new Ledger(outbox) },
      { provide: OutboundClient, useValue: new OutboundClient(settings.env.RUNLEDGER_ALLOWED_HOSTS) },
      Questions,
    ];
    return {
      module: PlatformModule,
      global: true,
      imports: [CqrsModule.forRoot(), DiscoveryModule],
      controllers: [HealthController],
      providers: [...shared, Catalog, Dispatcher, HttpApi, { provide: APP_FILTER, useClass: ProblemFilter }],
      exports: shared,
    };
  }

  onModuleInit(): Promise<void> {
    return this.outbox.start(this.catalog.consumers().map((consumer) => this.inbox.receiverFor(consumer)));
  }

  async onApplicationShutdown(): Promise<void> {
    await this.outbox.stop();
    await this.outbound.close();
  }
}
