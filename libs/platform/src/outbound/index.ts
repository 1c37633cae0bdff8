export { NetworkSettings } from '../settings/network.js';
export * from './outbound-client.js';
export * from './outbound-error.js';
export { fetchThrough } from './routes.js';
export type { LastCheck } from './wire-call.js';
