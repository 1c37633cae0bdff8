import { withHandlers } from '#platform';
import { AuditLog } from './log/audit-log.js';
import { UserCodes } from './log/user-codes.js';
import { RunReport } from './report/run-report.js';
import { RunRecords } from './run-records.js';
import { RunSteps } from './run-steps.js';

export const AUDIT_PROVIDERS = [RunRecords, UserCodes, ...withHandlers(AuditLog, RunReport, RunSteps)];
