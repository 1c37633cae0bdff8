export * from './audit.js';
export { hasValidSignature } from './signatures.js';
export * from './verify-export.js';
