export default {
  testEnvironment: 'node',
  testEnvironmentOptions: { customExportConditions: ['runledger-source', 'node', 'require'] },
  roots: ['libs', 'apps', 'test'],
  testPathIgnorePatterns: ['/test/cluster/'],
  testMatch: ['**/*.spec.ts'],
  // Jest runs as CommonJS, so specs import pure code only, and talk to the built server as a process.
  transform: {
    '\\.[tj]s$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2023' } }],
  },
  transformIgnorePatterns: ['/node_modules/(?!(uuid|jose|p-limit|yocto-queue|@marcbachmann/cel-js)/)'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  globalSetup: './test/support/global-setup.ts',
  globalTeardown: './test/support/global-teardown.ts',
  setupFilesAfterEnv: ['./test/support/after-each-file.ts'],
  testTimeout: 120_000,
  maxWorkers: 2,
};
