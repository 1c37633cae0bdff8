export { backUp, type Backup } from './back-up.js';
export { Installation, isPaused } from './installation.js';
export { PAUSED, RESTORE_WARNINGS, type InstallationView } from './installation-operations.js';
export { newKey } from '../settings/data-directory.js';
export { Sealer } from './sealer.js';
export { checkBackup, requireSecretKey, restore } from './restore.js';
