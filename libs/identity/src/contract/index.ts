export * from './call-tokens.js';
export * from './keys.js';
export * from './secrets.js';
export * from './tenants.js';
export * from './users.js';
