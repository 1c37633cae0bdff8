import { Platform1798156800001 } from './0001-platform.js';
import { Identity1798156800002 } from './0002-identity.js';
import { Agents1798156800003 } from './0003-agents.js';
import { Workflows1798156800004 } from './0004-workflows.js';

export const MIGRATIONS = [Platform1798156800001, Identity1798156800002, Agents1798156800003, Workflows1798156800004];
