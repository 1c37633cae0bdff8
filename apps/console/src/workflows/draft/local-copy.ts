// Edits that the server does not have yet are kept in the browser, where they outlast a reload or a crash.
import { z } from 'zod';
import type { Session } from '#contract/identity';
import { parsed } from '../model/flow';
import { isUnsaved, type EditorState } from './editor';

const Definition = z.looseObject({});
const LocalCopy = z.object({
  definition: Definition,
  source: z.string().optional(),
  stored: z.object({ definition: Definition, revision: z.int(), basedOn: z.int() }),
});
type LocalCopy = z.infer<typeof LocalCopy>;

export const copyKey = ({ user }: Session, code: string): string => `runledger.draft.${user.id}.${code}`;

export const readCopy = (key: string): LocalCopy | undefined =>
  LocalCopy.safeParse(parsed(localStorage.getItem(key))).data;

export const needsCopy = (state: EditorState): boolean => state.source !== undefined || isUnsaved(state);

/** False when the browser has no room for it. */
export function keepCopy(key: string, state: EditorState): boolean {
  const { definition, source, stored } = state;
  try {
    if (needsCopy(state)) localStorage.setItem(key, JSON.stringify({ definition, source, stored } satisfies LocalCopy));
    else localStorage.removeItem(key);
    return true;
  } catch {
    return false;
  }
}
