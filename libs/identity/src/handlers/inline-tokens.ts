import { createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#kernel';
import { Answers, Database, Ledger, Settings } from '#platform';
import {
  keepInlineTokens,
  nameInlineTokens,
  SecretStored,
  type InlineToken,
  type InlineTokens,
} from '../contract/index.js';
import { Vault } from '../infra/vault.js';
import { placeOf, secrets } from './secrets.js';

const DIGEST_LENGTH = 24;

/** The one way in which a builder makes a secret. They cannot choose its code, and it replaces no value. */
@Injectable()
export class InlineTokenHandlers {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly vault: Vault,
    private readonly settings: Settings,
  ) {}

  @Answers(nameInlineTokens)
  name({ caller, tokens }: InlineTokens): Promise<string[]> {
    return Promise.resolve(tokens.map((token) => this.codeOf(caller, token)));
  }

  @Answers(keepInlineTokens)
  async keep({ caller, tokens }: InlineTokens): Promise<undefined> {
    for (const token of tokens) {
      const { origin, value } = token;
      const binding = { code: this.codeOf(caller, token), origin, header: 'Authorization', prefix: 'Bearer ' };
      const sealed = await this.vault.seal(placeOf(caller.tenant, binding.code, origin), value);
      await this.db.inTenant(caller, async (tx) => {
        if ((await secrets.find(tx, binding.code))?.sealed) return;
        const change = { ifMatch: undefined, event: SecretStored, data: binding };
        await secrets.put(this.ledger, tx, { ...binding, sealed }, change);
      });
    }
  }

  /** The same file saved again makes no second secret. With the user in it, a code confirms no guess at another's token. */
  private codeOf({ tenant, user }: Caller, { origin, value }: InlineToken): string {
    const digest = createHmac('sha256', this.settings.keys.secret)
      .update(JSON.stringify(['inline token', tenant, user.id, origin, value]))
      .digest('hex');
    return `mcp-${digest.slice(0, DIGEST_LENGTH)}`;
  }
}
