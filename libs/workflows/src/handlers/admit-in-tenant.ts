import { keepInlineTokens, nameInlineTokens, type InlineToken } from '#contract/identity';
import type { Caller, Finding, JsonObject } from '#kernel';
import type { Questions } from '#platform';
import type { WorkflowFile } from '../contract/index.js';
import { clip } from '../domain/findings.js';
import { readFile } from '../domain/formats/admit.js';

export interface Admitted {
  definition: JsonObject;
  tokens?: InlineToken[];
  /** Stores the secrets that the definition names in place of its inline tokens, and gives a warning for each. */
  keepSecrets?: () => Promise<Finding[]>;
}

/** Stores nothing yet, so that a file which is then refused leaves no secret behind. */
export async function admitInTenant(questions: Questions, caller: Caller, file: WorkflowFile): Promise<Admitted> {
  const { definition, tokens } = readFile(file);
  if (tokens.length === 0) return { definition };
  const codes = await questions.ask(nameInlineTokens, { caller, tokens });
  const codeAt = (index: number): string => codes[index] ?? '';
  return {
    definition: readFile(file, codeAt).definition,
    tokens,
    keepSecrets: async () => {
      await questions.ask(keepInlineTokens, { caller, tokens });
      return tokens.map(({ node, origin }, index) => ({
        code: 'token-moved',
        message: `The auth_token of the ${clip(node)} node is now the secret "${codeAt(index)}", for ${origin}`,
        node: clip(node),
        field: 'params.credential',
      }));
    },
  };
}
