export * from './blueprints.js';
export * from './crawls.js';
export * from './data-sources.js';
export * from './documents.js';
export * from './files.js';
export * from './passages.js';
export * from './readers.js';
export * from './search.js';
