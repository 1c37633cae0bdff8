import { Injectable } from '@nestjs/common';
import { ArrayOverlap, IsNull, MoreThan, type FindOptionsWhere } from 'typeorm';
import {
  actsAs,
  notFound,
  toPage,
  type ByCode,
  type ByCodeIfMatch,
  type Caller,
  type Deleted,
  type InputOf,
  type Page,
  type PageRequest,
  type Stamped,
} from '#kernel';
import { Answers, Database, Handles, Ledger } from '#platform';
import {
  AgentDefined,
  AgentDeleted,
  builtIn,
  currentAgent,
  deleteAgent,
  getAgent,
  listAgents,
  putAgent,
  refuseBuiltIn,
  withBuiltIns,
  type Agent,
  type AgentDefinition,
} from '../contract/index.js';
import { agents, Agents, type AgentRow } from '../infra/entities.js';
import { builtInAgent, storedAgent } from './views.js';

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
    refuseBuiltIn(given.code);
    const agent = { ...given, description: description ?? null, dataSources: dataSources ?? [], roles: roles ?? null };
    return this.db.inTenant(caller, async (tx) => {
      const facts = { agent: agent.code, roles: agent.roles, active: agent.active };
      const row = await agents.put(this.ledger, tx, agent, { ifMatch, event: AgentDefined, data: agent, facts });
      return storedAgent(row);
    });
  }

  @Handles(deleteAgent)
  delete(caller: Caller, input: ByCodeIfMatch): Promise<Deleted> {
    refuseBuiltIn(input.code);
    return this.db.inTenant(caller, (tx) => agents.delete(this.ledger, tx, input, AgentDeleted, { agent: input.code }));
  }

  @Handles(getAgent)
  async get(caller: Caller, { code }: ByCode): Promise<Agent> {
    const shipped = builtIn(code);
    if (shipped) return builtInAgent(shipped);
    const row = await this.db.inTenant(caller, (tx) => tx.table(Agents).findOneBy(visibleTo(caller, code)));
    if (!row) throw notFound('agent', code);
    return storedAgent(row);
  }

  @Handles(listAgents)
  async list(caller: Caller, { limit, after = '' }: PageRequest): Promise<Page<Agent>> {
    const rows = await this.db.inTenant(caller, (tx) =>
      tx.table(Agents).find({ where: visibleTo(caller, MoreThan(after)), order: { code: 'ASC' }, take: limit + 1 }),
    );
    return toPage(
      withBuiltIns(rows.map(storedAgent), after, builtInAgent),
      limit,
      ({ code }) => code,
      (agent) => agent,
    );
  }

  /** Every run asks this, so it goes without the ORM. */
  @Answers(currentAgent)
  current({ tenant, stamp, code }: Stamped & { code: string }): Promise<AgentDefinition | undefined> {
    const shipped = builtIn(code);
    if (shipped) return Promise.resolve(builtInAgent(shipped));
    type Row = Omit<AgentDefinition, 'inputVariables' | 'outputVariable'> & { input: string; output: string };
    return this.db.stampedRead({ tenant, stamp }, `agent ${code}`, async (tx) => {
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
