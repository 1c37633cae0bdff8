export * from './agents.js';
export * from './built-in/catalogue.js';
export type { BuiltInVersion } from './built-in/version.js';
export * from './definition.js';
export * from './hub-definitions.js';
export * from './usage.js';
