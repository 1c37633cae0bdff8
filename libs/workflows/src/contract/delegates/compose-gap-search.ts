import { z } from 'zod';
import { distinct, isObject, parseSentJson } from '#kernel';
import { defineDelegate } from './delegate.js';

const ASSETS = "(cmsSection eq 'contents' or cmsSection eq 'files') and rootDescendantNode eq false";
const inCategory = (id: string): string => `internalTaxonomyCategoryIds/any(c:c eq ${id})`;
/** No category has this id. Leaving the clause out would match every asset. */
const NOTHING = inCategory('-1');

function gapsIn(text: string): unknown[] {
  // Gaps mostly come from a model, which may fence its JSON.
  const json = text.trim().replace(/^```(?:json)?(.*)```$/is, '$1');
  const gaps = json.trim() ? parseSentJson(json, 'The variable "gaps"') : [];
  if (!Array.isArray(gaps)) throw new Error('The variable "gaps" must be a JSON array of {personaId, funnelStageId}');
  return gaps;
}

/** Only digits get through, so no text can become part of the filter. */
function idOf(value: unknown): string | undefined {
  if (typeof value === 'number' && value > Number.MAX_SAFE_INTEGER)
    throw new Error(`The variable "gaps" holds an id near ${value}, too large to keep exactly: write it as a string`);
  if (typeof value !== 'number' && typeof value !== 'string') return undefined;
  return /^0*([1-9]\d{0,18})$/.exec(String(value).trim())?.[1];
}

function clausesOf(gap: unknown): string[] {
  const [persona, stage] = isObject(gap) ? [idOf(gap.personaId), idOf(gap.funnelStageId)] : [];
  return persona && stage ? [`(${inCategory(persona)} and ${inCategory(stage)})`] : [];
}

export const composeGapSearch = defineDelegate({
  key: 'javaDelegate#composeGapSearch',
  description: "Gives an OData filter for Liferay's search, for the assets that have both categories of any one gap",
  inputs: [
    {
      name: 'gaps',
      required: false,
      description: 'A JSON array of {personaId, funnelStageId}. A gap without two positive ids is skipped',
    },
  ],
  outputs: [{ name: 'gapSearchFilter', description: 'The filter, not encoded. With no usable gap it matches nothing' }],
  params: z.object({}),
  run({ read }) {
    const clauses = distinct(gapsIn(read('gaps')).flatMap(clausesOf));
    return { value: `${ASSETS} and (${clauses.join(' or ') || NOTHING})` };
  },
});
