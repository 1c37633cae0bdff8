import { Injectable } from '@nestjs/common';
import { Sealer, Settings } from '#platform';

/** Seals with the installation's secret key. */
@Injectable()
export class Vault extends Sealer {
  constructor(settings: Settings) {
    super(settings.secretKeys);
  }
}
