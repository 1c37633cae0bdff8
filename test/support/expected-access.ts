// Who gets what from each operation. A sign is one of: + let in, - refused (403), ? not found (404), ! no valid credential (401).
// The things that are named belong to one tenant, and its runs, chats and tasks to the owner.
export const CALLERS = [
  'nobody',
  'revoked',
  'operator',
  'stranger',
  'user',
  'builder',
  'auditor',
  'admin',
  'owner',
] as const;

const ROWS: [signs: string, operations: string][] = [
  [
    '!!+------',
    `tenants tenant createTenant suspendTenant resumeTenant tenantQuotas putTenantQuotas installationUsage
    recoverTenant deleteTenant installation resumeInstallation parkedMessages`,
  ],
  // No message is parked, so the operator is let in and finds none.
  ['!!?------', 'retryParkedMessage discardParkedMessage'],

  // Each within their own tenant.
  [
    '!!-++++++',
    `me ownKeys agents documents search runs runExports signingKeys chats tasks notifications agentDefinitions
    session signOut agentInstanceEvents cancelAgentInstanceByKey`,
  ],
  [
    '!!-+-+++-',
    `workflows delegates nodeTypes secrets modelProviders ownAddress blueprints dataSources searchStatus quotas usage prices
    triggers webhooks allowedHosts checkWorkflow`,
  ],
  [
    '!!-+--++-',
    `users issuers auditLog auditLogExport checkpoints makeCheckpoint ledgerLeaves ledgerStreams ledgerEvents erasures holds retention
    consistencyProof origins`,
  ],
  [
    '!!-+-+-+-',
    `putAgent putWorkflow putWorkflowDraft testWorkflow putDocument uploadFile importDocuments putDataSource putBlueprint`,
  ],
  [
    '!!-+---+-',
    `putUser putSecret putIssuer putModelProvider putSite putHub putPrices putRetention placeHold orderErasure rotateSigningKey
    putTrigger putWebhook putAllowedHosts putOrigins putSignIn`,
  ],

  // On a thing of the tenant's.
  ['!!-?+++++', 'agent document startRun createChat startAgentInstance'],
  [
    '!!-?-+++-',
    `agentUsage workflow workflowPlan workflowExport workflowVersions backtestWorkflow secret modelProvider site hub
    blueprint dataSource crawledPages trigger webhook webhookDeliveries`,
  ],
  ['!!-?--++-', 'user keys issuer erasure hold signIn'],
  [
    '!!-?-+-+-',
    `copyAgent deleteAgent deleteWorkflow deleteWorkflowDraft restoreWorkflowVersion putDocumentMetadata deleteDocument
    crawlDataSource deleteDataSource deleteBlueprint`,
  ],
  [
    '!!-?---+-',
    `issueKey revokeKey deleteUser deleteSecret deleteIssuer deleteModelProvider testModelProvider deleteSite deleteHub
    releaseHold eraseRun deleteTrigger deleteWebhook rotateTriggerSecret rotateWebhookSecret redeliverWebhook
    deleteSignIn disableUser enableUser`,
  ],

  // The key is of a user who is none of these, so not even an admin finds it.
  ['!!-??????', 'revokeOwnKey'],

  // On a thing of the owner's.
  [
    '!!-???+++',
    'run runGraph runEvents runStream runSteps runStep runReport runExport modelRequest replayRun image task',
  ],
  ['!!-???-++', 'cancelRun retryRun commentOnTask releaseTask reassignTask'],
  ['!!-???--+', 'forkRun claimTask completeTask'],
  ['!!-?????+', 'chat chatMessages deleteChat agentInstance cancelAgentInstance'],

  // What is written by hand.
  ['!!-++++++', 'mcp openAiModels openSession'],
  ['!!+------', 'metrics'],
  // It takes a signature, and no key.
  ['!!!!!!!!!', 'hook'],
  ['!!-?+++++', 'openAiModel openAiCompletion'],
];

export const EXPECTED_ACCESS: Record<string, string> = Object.fromEntries(
  ROWS.flatMap(([signs, operations]) => operations.split(/\s+/).map((name) => [name, signs])),
);
