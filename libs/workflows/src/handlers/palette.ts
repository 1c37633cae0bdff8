import { Injectable } from '@nestjs/common';
import { connectedHub } from '#contract/identity';
import type { Caller, Finding, JsonObject, Page } from '#kernel';
import { Answers, Handles, Questions } from '#platform';
import { listNodeTypes, refusedNodes, type NodeTypeView } from '../contract/index.js';
import { hubOnlyNodes, palette } from '../domain/palette.js';

@Injectable()
export class PaletteHandlers {
  constructor(private readonly questions: Questions) {}

  @Handles(listNodeTypes)
  async list({ tenant }: Caller): Promise<Page<NodeTypeView>> {
    return { items: palette((await this.questions.ask(connectedHub, { tenant })) !== undefined), next: null };
  }

  @Answers(refusedNodes)
  async refused({ tenant, definition }: { tenant: string; definition: JsonObject }): Promise<Finding[]> {
    const hub = await this.questions.ask(connectedHub, { tenant });
    return hub ? hubOnlyNodes(definition, hub.url) : [];
  }
}
