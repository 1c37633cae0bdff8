export function addBackupCommands(): void {
  return;
}
