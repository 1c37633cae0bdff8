export * from './ledger.js';
export * from './runs.js';
