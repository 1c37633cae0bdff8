export * from './compose-gap-search.js';
export * from './fill-template.js';
export * from './generate-content.js';
export * from './pick-json.js';
