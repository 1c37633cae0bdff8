export * from './call-tokens.js';
export * from './keys.js';
export * from './redaction.js';
export * from './secrets.js';
export * from './site.js';
export * from './site-tokens.js';
export * from './tenants.js';
export * from './users.js';
