import { Platform1798156800001 } from './0001-platform.js';
import { Identity1798156800002 } from './0002-identity.js';

export const MIGRATIONS = [Platform1798156800001, Identity1798156800002];
