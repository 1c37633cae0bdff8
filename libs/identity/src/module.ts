import { Module } from '@nestjs/common';
import { Clock, Database, Settings, withHandlers } from '#platform';
import { Credentials } from './handlers/credentials.js';
import { AllowedHostHandlers } from './handlers/hosts/allowed-hosts.js';
import { HubHandlers } from './handlers/hub.js';
import { InlineTokenHandlers } from './handlers/inline-tokens.js';
import { IssuerHandlers } from './handlers/issuers.js';
import { JwksController } from './handlers/jwks.controller.js';
import { KeyHandlers } from './handlers/keys.js';
import { ModelProviderHandlers } from './handlers/model-providers.js';
import { IdentityRebuild } from './handlers/rebuild.js';
import { Sealing } from './handlers/sealing.js';
import { SecretHandlers } from './handlers/secrets.js';
import { SIGN_IN_PROVIDERS } from './handlers/sign-in/providers.js';
import { SignInController } from './handlers/sign-in/sign-in.controller.js';
import { SigningKeyHandlers } from './handlers/signing-keys.js';
import { SiteHandlers } from './handlers/site.js';
import { Suspension } from './handlers/suspension.js';
import { TenantDeletion } from './handlers/tenant-life/deletion.js';
import { AdminRecovery } from './handlers/tenant-life/recovery.js';
import { TenantHandlers } from './handlers/tenants.js';
import { UserHandlers } from './handlers/users.js';
import { CallSigner } from './infra/call-signer.js';
import { Directory } from './infra/directory.js';
import {
  Connections,
  Hubs,
  Issuers,
  Keys,
  ModelProviders,
  Origins,
  Secrets,
  SignIns,
  Users,
} from './infra/entities.js';
import { IssuerKeys } from './infra/issuer-keys.js';
import { IssuerTokens } from './infra/issuer-tokens.js';
import { Vault } from './infra/vault.js';

@Module({
  controllers: [JwksController, SignInController],
  providers: [
    Directory,
    IssuerKeys,
    IssuerTokens,
    Vault,
    {
      provide: CallSigner,
      inject: [Database, Vault, Clock, Settings],
      useFactory: (db: Database, vault: Vault, clock: Clock, settings: Settings) =>
        CallSigner.load(db, vault, clock, settings.publicUrl),
    },
    ...SIGN_IN_PROVIDERS,
    ...withHandlers(
      Credentials,
      TenantHandlers,
      Suspension,
      AdminRecovery,
      TenantDeletion,
      UserHandlers,
      KeyHandlers,
      SecretHandlers,
      Sealing,
      InlineTokenHandlers,
      SigningKeyHandlers,
      SiteHandlers,
      HubHandlers,
      IssuerHandlers,
      ModelProviderHandlers,
      AllowedHostHandlers,
      IdentityRebuild,
    ),
  ],
})
export class IdentityModule {
  static readonly entities = [Users, Keys, Secrets, Connections, Hubs, Issuers, ModelProviders, SignIns, Origins];
}
