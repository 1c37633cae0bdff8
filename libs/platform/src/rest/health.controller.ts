import { Controller, Get } from '@nestjs/common';
import { Database } from '../database/database.js';

@Controller()
export class HealthController {
  constructor(private readonly db: Database) {}

  @Get('healthz')
  alive(): { status: string } {
    return { status: 'alive' };
  }

  @Get('readyz')
  async ready(): Promise<{ status: string }> {
    await this.db.login();
    return { status: 'ready' };
  }
}
