export * from './delegates.js';
export * from './nodes.js';
export * from './plan.js';
export * from './publication.js';
export * from './variables.js';
