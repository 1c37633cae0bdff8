export * from './installation.js';
export * from './parked-messages.js';
