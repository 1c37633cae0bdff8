import { z } from 'zod';
import { defineEvent, defineOperation, Timestamp } from '#kernel';

export const PAUSED = 'The database was restored, so runs, timers, mail, hub calls, crawls and embedding are paused';

export const RESTORE_WARNINGS = [
  'Effects may repeat: a run goes on from where the backup has it, and makes again the calls and mail that came after.',
  'Revocations since the backup are undone: deleted keys, users and documents are back, as are roles and readers. Redo them before you resume.',
  'Erasures and legal holds since the backup are undone: erased content is back. Redo them before you resume.',
];

export const INSTALLATION_STREAM = 'installation';

const OfGeneration = z.object({ generation: z.int() });
export const InstallationRestored = defineEvent({
  type: 'InstallationRestored',
  data: OfGeneration.extend({ restoredAt: Timestamp.nullable(), backupAt: Timestamp.nullable() }),
});
export const InstallationResumed = defineEvent({ type: 'InstallationResumed', data: OfGeneration });

export const InstallationView = z
  .object({
    paused: z.boolean(),
    generation: z.number().describe('What messages carry: 0, and higher after each restore'),
    restoredAt: Timestamp.nullable(),
    backupAt: Timestamp.nullable().describe('The moment of the backup, if `runledger restore` loaded it'),
    warnings: z.array(z.string()).describe('What to know before resuming'),
  })
  .meta({ id: 'Installation' });
export type InstallationView = z.infer<typeof InstallationView>;

export const getInstallation = defineOperation({
  name: 'installation',
  kind: 'query',
  summary: 'Say whether the installation is paused after a restore',
  permission: 'installation:manage',
  http: { method: 'GET', path: '/v1/installation' },
  input: z.strictObject({}),
  output: InstallationView,
});

export const resumeInstallation = defineOperation({
  name: 'resumeInstallation',
  kind: 'command',
  summary: 'Let a restored installation act again. Effects since its backup may repeat',
  permission: 'installation:manage',
  http: { method: 'POST', path: '/v1/installation/resume' },
  input: z.strictObject({}),
  output: InstallationView,
});
