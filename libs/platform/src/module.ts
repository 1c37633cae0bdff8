import { Module, type DynamicModule, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { APP_FILTER, DiscoveryModule } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import { Installation } from './backup/installation.js';
import { BackgroundLoop } from './concurrency/background-loop.js';
import { Clock } from './database/clock.js';
import { Database } from './database/database.js';
import { withHandlers } from './dispatch/bindings.js';
import { Catalog } from './dispatch/catalog.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { Questions } from './dispatch/questions.js';
import { HttpApi } from './http-api.js';
import { Ledger } from './ledger/ledger.js';
import { Log } from './log.js';
import { CatchUp } from './messaging/catch-up.js';
import { Hints } from './messaging/hints.js';
import { InProcessTransport } from './messaging/in-process-transport.js';
import { KafkaTransport } from './messaging/kafka/kafka-transport.js';
import { Messaging } from './messaging/messaging.js';
import { Outbox } from './messaging/outbox.js';
import { ParkedMessages } from './messaging/parked-messages.js';
import { Transport } from './messaging/transport.js';
import { MetricsController } from './monitoring/metrics.controller.js';
import { Metrics } from './monitoring/metrics.js';
import { PlatformGauges } from './monitoring/platform-gauges.js';
import { Requests } from './monitoring/requests.js';
import { OutboundClient } from './outbound/outbound-client.js';
import { Readiness } from './readiness.js';
import { HealthController } from './rest/health.controller.js';
import { ProblemFilter } from './rest/problem.filter.js';
import { Settings } from './settings/settings.js';
import { Standings } from './tenancy/standings.js';

const CLOCK_CHECK_MS = 30_000;

@Module({})
export class PlatformModule implements OnModuleInit, OnApplicationShutdown {
  private readonly clockChecks: BackgroundLoop;

  constructor(
    private readonly clock: Clock,
    private readonly outbound: OutboundClient,
    log: Log,
  ) {
    this.clockChecks = new BackgroundLoop('Checking the clock', CLOCK_CHECK_MS, log, () =>
      clock.synchronise().then(() => false),
    );
  }

  static forRoot(settings: Settings, db: Database, log: Log): DynamicModule {
    const transport = settings.env.KAFKA_BROKERS ? new KafkaTransport(settings.env, log) : new InProcessTransport();
    const outbox = new Outbox(db, transport, log);
    const clock = new Clock(db);
    const shared = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Metrics, useValue: new Metrics(log) },
      { provide: Database, useValue: db },
      { provide: Clock, useValue: clock },
      { provide: Transport, useValue: transport },
      { provide: Outbox, useValue: outbox },
      { provide: Hints, useValue: new Hints(db, log) },
      { provide: Ledger, useValue: new Ledger(outbox, clock) },
      { provide: OutboundClient, useValue: new OutboundClient(settings.env) },
      CatchUp,
      Questions,
      Standings,
      Readiness,
    ];
    const own = [
      Catalog,
      Dispatcher,
      HttpApi,
      Messaging,
      PlatformGauges,
      Requests,
      { provide: APP_FILTER, useClass: ProblemFilter },
    ];
    return {
      module: PlatformModule,
      global: true,
      imports: [CqrsModule.forRoot(), DiscoveryModule],
      controllers: [HealthController, MetricsController],
      providers: [...shared, ...own, ...withHandlers(Installation, ParkedMessages)],
      exports: [...shared, Dispatcher],
    };
  }

  async onModuleInit(): Promise<void> {
    await this.clock.synchronise();
    this.clockChecks.start();
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([this.clockChecks.stop(), this.outbound.close()]);
  }
}
