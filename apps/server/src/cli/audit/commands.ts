export function addAuditCommands(): void {
  return;
}
