export function addProofCommands(): void {
  return;
}
