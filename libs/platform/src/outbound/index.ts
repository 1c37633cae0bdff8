export { NetworkSettings } from '../settings/network.js';
export * from './last-check.js';
export * from './outbound-client.js';
export * from './outbound-error.js';
export { fetchThrough } from './routes.js';
