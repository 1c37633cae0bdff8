import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { InputOf, Operator, OutputOf } from '#kernel';
import { Database, Handles, Questions } from '#platform';
import { AdminRecovered, recoverTenant, tenantNamed } from '../../contract/index.js';
import { Directory } from '../../infra/directory.js';
import { Users } from '../../infra/entities.js';

@Injectable()
export class AdminRecovery {
  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly directory: Directory,
  ) {}

  @Handles(recoverTenant)
  async recover(_operator: Operator, input: InputOf<typeof recoverTenant>): Promise<OutputOf<typeof recoverTenant>> {
    const { user: code, reason } = input;
    const { id: tenant } = await this.questions.ask(tenantNamed, input.code);
    return this.db.inTenant({ tenant, actor: 'operator' }, async (tx) => {
      const stream = await this.directory.open(tx);
      const before = await tx.table(Users).findOneBy({ tenant, code });
      const { id = randomUUID(), name = 'Administrator', roles = [], email = null, identity = null } = before ?? {};
      if (before) await this.directory.setDisabled(tx, stream, before, false);
      if (!before?.roles.includes('admin'))
        await this.directory.define(tx, stream, { id, code, name, roles: [...roles, 'admin'], email, identity });
      const issued = await this.directory.issueKey(tx, stream, id, 'Recovered by the operator');
      await stream.append(AdminRecovered, { reason }, { user: id, key: issued.id });
      return { user: code, keyId: issued.id, adminKey: issued.key };
    });
  }
}
