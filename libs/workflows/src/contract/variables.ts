/** The variable that holds the address of the tenant's connected site. Callers cannot set it. */
export const SITE_URL_VARIABLE = 'aiHubCellLiferayDXPURL';

/** Where an Agent node also puts its answer, and the result of a workflow that has no agent. */
export const OUTPUT_VARIABLE = 'output';

/** Splits text at each `{{name}}`: even places hold the author's text, odd places the names. */
export function splitAtPlaceholders(text: string): string[] {
  return text.split(/\{\{([^{}]+)\}\}/);
}
