import { IdentityModule } from '#module/identity';

export const CONTEXTS = [IdentityModule];
