export function addHostingCommands(): void {
  return;
}
