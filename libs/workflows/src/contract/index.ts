export * from './delegates.js';
export * from './drafts.js';
export * from './nodes.js';
export * from './plan.js';
export * from './publication.js';
export * from './variables.js';
export * from './versions.js';
export * from './workflows.js';
