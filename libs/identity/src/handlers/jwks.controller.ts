import { Controller, Get } from '@nestjs/common';
import type { JWK } from 'jose';
import { CallSigner } from '../infra/call-signer.js';

@Controller('.well-known')
export class JwksController {
  constructor(private readonly signer: CallSigner) {}

  @Get('jwks.json')
  keys(): { keys: JWK[] } {
    return { keys: [this.signer.jwk] };
  }
}
