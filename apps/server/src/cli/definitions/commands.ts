export function addDefinitionCommands(): void {
  return;
}
