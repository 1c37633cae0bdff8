/** The first path segment of each of the console's screens. The server answers these with the console's page. */
export const CONSOLE_SECTIONS = [
  'sign-in',
  'chat',
  'tasks',
  'search',
  'agents',
  'workflows',
  'runs',
  'content',
  'admin',
  'account',
  'operator',
] as const;
export type ConsoleSection = (typeof CONSOLE_SECTIONS)[number];
