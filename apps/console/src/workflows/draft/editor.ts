import { createStore, type StoreApi } from 'zustand';
import { NOTHING, type Selection } from '../model/edits';
import { same, type Fields } from '../model/flow';
import type { Clash, Side } from '../model/merge';

const MOST_UNDOS = 200;
/** Typing on in one field within this time is one step to undo. */
const PAUSE_MS = 1000;

export interface Release {
  /** 0 while nothing is published. */
  version: number;
  definition: Fields;
}

/** What the server had when it was last heard from. */
export interface Stored {
  /** The draft, or else the version in force. */
  definition: Fields;
  /** The draft's, or 0 when there is none. */
  revision: number;
  /** The version that the work began from. */
  basedOn: number;
}

export interface EditorState {
  definition: Fields;
  past: Fields[];
  future: Fields[];
  lastEdit?: { key: string; at: number };
  selection: Selection;
  /** What stands in the source view, while it is not known to be the definition. */
  source?: string;
  stored: Stored;
  published: Release;
  busy: boolean;
  /** Why the last save failed. */
  failure?: Error;
  /** Waits for the user to choose, for each clash, whose change stays. */
  conflict?: { clashes: Clash[]; settle: (sides: Side[]) => void };
}

export type Editor = StoreApi<EditorState>;

export const createEditor = (start: Pick<EditorState, 'definition' | 'source' | 'stored' | 'published'>): Editor =>
  createStore<EditorState>(() => ({ ...start, past: [], future: [], selection: NOTHING, busy: false }));

export const isUnsaved = ({ definition, stored }: EditorState): boolean => !same(definition, stored.definition);

/** Edits with the same `key` that follow each other closely are undone together. */
export function edit(
  editor: Editor,
  definition: Fields,
  { key, selection }: { key?: string; selection?: Selection } = {},
): void {
  const state = editor.getState();
  if (definition === state.definition) return;
  const at = Date.now();
  const goesOn = key !== undefined && state.lastEdit?.key === key && at - state.lastEdit.at < PAUSE_MS;
  editor.setState({
    definition,
    past: goesOn ? state.past : [...state.past.slice(1 - MOST_UNDOS), state.definition],
    future: [],
    lastEdit: key === undefined ? undefined : { key, at },
    selection: selection ?? state.selection,
  });
}

/** A transition is known by its place in the list, which another definition may give to another. */
export const nodesOnly = ({ selection }: EditorState): Selection => ({ nodes: selection.nodes, transitions: [] });

export function undo(editor: Editor): void {
  editor.setState((state) => {
    const definition = state.past.at(-1);
    if (!definition) return state;
    const [past, future] = [state.past.slice(0, -1), [state.definition, ...state.future]];
    return { definition, past, future, lastEdit: undefined, selection: nodesOnly(state) };
  });
}

export function redo(editor: Editor): void {
  editor.setState((state) => {
    const [definition, ...future] = state.future;
    if (!definition) return state;
    return {
      definition,
      past: [...state.past, state.definition],
      future,
      lastEdit: undefined,
      selection: nodesOnly(state),
    };
  });
}
