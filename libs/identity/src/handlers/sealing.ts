import { Injectable } from '@nestjs/common';
import { Answers } from '#platform';
import { openValue, sealValue } from '../contract/index.js';
import { Vault } from '../infra/vault.js';

@Injectable()
export class Sealing {
  constructor(private readonly vault: Vault) {}

  @Answers(sealValue)
  seal({ place, text }: { place: string[]; text: string }): Promise<string> {
    return this.vault.seal(place, text);
  }

  @Answers(openValue)
  open({ place, sealed }: { place: string[]; sealed: string }): Promise<string> {
    return this.vault.open(place, sealed);
  }
}
