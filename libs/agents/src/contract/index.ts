export * from './agents.js';
export * from './definition.js';
export * from './usage.js';
