import { Controller, Get } from '@nestjs/common';
import { Readiness } from '../readiness.js';

@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  @Get('healthz')
  alive(): { status: string } {
    return { status: 'alive' };
  }

  @Get('readyz')
  ready(): Promise<{ status: string }> {
    return this.readiness.check();
  }
}
