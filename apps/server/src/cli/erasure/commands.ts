export function addErasureCommands(): void {
  return;
}
