import { Platform1798156800001 } from './0001-platform.js';
import { Identity1798156800002 } from './0002-identity.js';
import { Agents1798156800003 } from './0003-agents.js';
import { Workflows1798156800004 } from './0004-workflows.js';
import { Retrieval1798156800005 } from './0005-retrieval.js';
import { Execution1798156800006 } from './0006-execution.js';
import { GroupCommit1798156800007 } from './0007-group-commit.js';
import { Leases1798156800008 } from './0008-leases.js';
import { ParkedMessages1798156800009 } from './0009-parked-messages.js';
import { Rebuild1798156800010 } from './0010-rebuild.js';
import { Crawls1798156800011 } from './0011-crawls.js';
import { ConnectedSite1798156800012 } from './0012-connected-site.js';
import { Vectors1798156800013 } from './0013-vectors.js';
import { Inboxes1798156800014 } from './0014-inboxes.js';
import { Hub1798156800016 } from './0016-hub.js';
import { Models1798156800017 } from './0017-models.js';
import { Chats1798156800018 } from './0018-chats.js';
import { Proof1798156800019 } from './0019-proof.js';
import { Erasure1798156800020 } from './0020-erasure.js';
import { AuditLog1798156800021 } from './0021-audit-log.js';
import { Restore1798156800022 } from './0022-restore.js';
import { Quotas1798156800023 } from './0023-quotas.js';
import { SignIn1798156800024 } from './0024-sign-in.js';
import { TenantLife1798156800025 } from './0025-tenant-life.js';
import { Triggers1798156800026 } from './0026-triggers.js';
import { Monitoring1798156800027 } from './0027-monitoring.js';
import { Hosts1798156800028 } from './0028-hosts.js';
import { Designer1798156800029 } from './0029-designer.js';
import { Stamps1798156800030 } from './0030-stamps.js';

export { ENABLE_VECTORS } from './0013-vectors.js';

export const MIGRATIONS = [
  Platform1798156800001,
  Identity1798156800002,
  Agents1798156800003,
  Workflows1798156800004,
  Retrieval1798156800005,
  Execution1798156800006,
  GroupCommit1798156800007,
  Leases1798156800008,
  ParkedMessages1798156800009,
  Rebuild1798156800010,
  Crawls1798156800011,
  ConnectedSite1798156800012,
  Vectors1798156800013,
  Inboxes1798156800014,
  Hub1798156800016,
  Models1798156800017,
  Chats1798156800018,
  Proof1798156800019,
  Erasure1798156800020,
  AuditLog1798156800021,
  Restore1798156800022,
  Quotas1798156800023,
  SignIn1798156800024,
  TenantLife1798156800025,
  Triggers1798156800026,
  Monitoring1798156800027,
  Hosts1798156800028,
  Designer1798156800029,
  Stamps1798156800030,
];
