export * from './chats.js';
export * from './turn-texts.js';
export * from './endings.js';
export * from './hub.js';
export * from './ledger.js';
export * from './models.js';
export * from './runs.js';
export * from './tasks.js';
