const MIB = 1024 * 1024;

/** The stated limits. docs/api.md repeats this table for users. */
export const LIMITS = {
  bodyBytes: 8 * MIB,
  jsonDepth: 64,
  nameLength: 200,
  titleLength: 1000,
  listLength: 200,
  pageSize: 1000,
  graphqlDepth: 20,
  waitSeconds: 300,
  labels: 20,
  nodes: 1000,
  transitions: 5000,
  steps: 10_000,
  agentDepth: 8,
  valueLength: 8 * MIB,
  runBytes: 64 * MIB,
  responseBytes: 8 * MIB,
  redirects: 5,
  attempts: 10,
  timeoutMs: 24 * 60 * 60 * 1000,
  documentLength: 2 * MIB,
  queryTerms: 256,
  searchResults: 100,
} as const;
