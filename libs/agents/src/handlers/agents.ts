import { Injectable } from '@nestjs/common';
import { ArrayOverlap, IsNull, MoreThan, type FindOptionsWhere } from 'typeorm';
import {
  actsAs,
  notFound,
  requireMatch,
  toPage,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
} from '#kernel';
import { Answers, Database, Handles, Ledger, type Transaction } from '#platform';
import {
  AgentDefined,
  AgentDeleted,
  currentAgent,
  deleteAgent,
  getAgent,
  listAgents,
  putAgent,
  type Agent,
  type AgentDefinition,
} from '../contract/index.js';
import { Agents, type AgentRow } from '../infra/entities.js';

function view({ tenant: _own, updatedAt, ...agent }: AgentRow): Agent {
  return { ...agent, updatedAt: updatedAt.toISOString() };
}

const find = (tx: Transaction, code: string): Promise<AgentRow | null> =>
  tx.table(Agents).findOneBy({ tenant: tx.tenant, code });

/** The alternatives under which the caller sees an agent with such a code. */
function visibleTo({ tenant, user }: Caller, code: FindOptionsWhere<AgentRow>['code']): FindOptionsWhere<AgentRow>[] {
  if (actsAs(user, 'builder') || actsAs(user, 'auditor')) return [{ tenant, code }];
  return [
    { tenant, code, roles: IsNull() },
    { tenant, code, roles: ArrayOverlap([...user.roles]) },
  ];
}

@Injectable()
export class AgentHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
  ) {}

  @Handles(putAgent)
  put(
    caller: Caller,
    { ifMatch, description, dataSources, roles, ...given }: InputOf<typeof putAgent>,
  ): Promise<Agent> {
    const agent = { ...given, description: description ?? null, dataSources: dataSources ?? [], roles: roles ?? null };
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `agent/${agent.code}`);
      requireMatch(ifMatch, (await find(tx, agent.code))?.version);
      const facts = { agent: agent.code, roles: agent.roles, active: agent.active };
      const row = { ...agent, ...(await stream.append(AgentDefined, agent, facts)), tenant: tx.tenant };
      await tx.table(Agents).upsert(row, ['tenant', 'code']);
      return view(row);
    });
  }

  @Handles(deleteAgent)
  delete(caller: Caller, { code, ifMatch }: ByCodeIfMatch): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const stream = await this.ledger.open(tx, `agent/${code}`);
      const row = await find(tx, code);
      if (!row) throw notFound('agent', code);
      requireMatch(ifMatch, row.version);
      await stream.append(AgentDeleted, { code }, { agent: code });
      await tx.table(Agents).delete({ tenant: tx.tenant, code });
      return { deleted: true };
    });
  }

  @Handles(getAgent)
  async get(caller: Caller, { code }: ByCode): Promise<Agent> {
    const row = await this.db.inTenant(caller, (tx) => tx.table(Agents).findOneBy(visibleTo(caller, code)));
    if (!row) throw notFound('agent', code);
    return view(row);
  }

  @Handles(listAgents)
  async list(caller: Caller, { limit, after = '' }: PageRequest): Promise<Page<Agent>> {
    const rows = await this.db.inTenant(caller, (tx) =>
      tx.table(Agents).find({ where: visibleTo(caller, MoreThan(after)), order: { code: 'ASC' }, take: limit + 1 }),
    );
    return toPage(rows, limit, (row) => row.code, view);
  }

  /** Every run asks this, so it goes without the ORM. */
  @Answers(currentAgent)
  current({ tenant, code }: { tenant: string; code: string }): Promise<AgentDefinition | undefined> {
    type Row = Omit<AgentDefinition, 'inputVariables' | 'outputVariable'> & { input: string; output: string };
    return this.db.sharedRead(tenant, `agent ${code}`, async (tx) => {
      const [row] = await tx.query<Row>(
        `SELECT code, version, input_variables AS input, output_variable AS output, data_sources AS "dataSources",
                roles, active
         FROM agents.agents WHERE tenant = $1 AND code = $2`,
        [tenant, code],
      );
      if (!row) return undefined;
      const { input, output, ...agent } = row;
      return { ...agent, inputVariables: JSON.parse(input) as string[], outputVariable: JSON.parse(output) as string };
    });
  }
}
