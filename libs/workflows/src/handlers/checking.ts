import { Injectable } from '@nestjs/common';
import type { Caller, Finding, InputOf } from '#kernel';
import { Handles, Questions } from '#platform';
import { checkWorkflow, type WorkflowCheck } from '../contract/index.js';
import { clip } from '../domain/findings.js';
import { examineFile, type Examined } from '../domain/formats/admit.js';
import type { MovedToken } from '../domain/formats/move-tokens.js';
import { refusalOf } from '../domain/formats/verdict.js';
import { compileInTenant } from './compile-in-tenant.js';

const willMove = ({ node, origin }: MovedToken): Finding => ({
  code: 'token-will-move',
  message: `The auth_token of the ${clip(node)} node becomes a secret for ${origin} when the workflow is saved`,
  node: clip(node),
  field: 'params.auth_token',
});

@Injectable()
export class CheckingHandlers {
  constructor(private readonly questions: Questions) {}

  @Handles(checkWorkflow)
  async check({ tenant }: Caller, { code, definition: file }: InputOf<typeof checkWorkflow>): Promise<WorkflowCheck> {
    let examined: Examined;
    try {
      examined = examineFile(file);
    } catch (error) {
      return { errors: refusalOf(error), warnings: [], definition: null };
    }
    const { definition, written, tokens, leaks, located } = examined;
    const { errors, warnings } = await compileInTenant(this.questions, { tenant, code }, definition);
    return {
      errors: [...leaks, ...errors.map(located)],
      warnings: [...warnings, ...tokens.map(willMove)].map(located),
      definition: written,
    };
  }
}
