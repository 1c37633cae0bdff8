export * from './last-check.js';
export * from './outbound-client.js';
