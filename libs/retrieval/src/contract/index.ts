export * from './passages.js';
