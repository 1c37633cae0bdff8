import base from './jest.config.js';

// One file at a time: some of them stop the broker or the database that all share.
export default { ...base, roots: ['test/cluster'], testPathIgnorePatterns: [], testTimeout: 240_000, maxWorkers: 1 };
