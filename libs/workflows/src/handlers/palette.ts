import { Injectable } from '@nestjs/common';
import { connectedHub } from '#contract/identity';
import type { Caller, Page } from '#kernel';
import { Handles, Questions } from '#platform';
import { listNodeTypes, type NodeTypeView } from '../contract/index.js';
import { palette } from '../domain/palette.js';

@Injectable()
export class PaletteHandlers {
  constructor(private readonly questions: Questions) {}

  @Handles(listNodeTypes)
  async list({ tenant }: Caller): Promise<Page<NodeTypeView>> {
    return { items: palette((await this.questions.ask(connectedHub, { tenant })) !== undefined), next: null };
  }
}
