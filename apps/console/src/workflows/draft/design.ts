// What every part of the designer works with.
import { createContext, use, useMemo } from 'react';
import { useSearchParams } from 'react-router';
import { useStore } from 'zustand';
import type { Agent } from '#contract/agents';
import type { NodeTypeView } from '#contract/workflows';
import { useParameter } from '../../ui/address';
import { NOTHING, type Selection } from '../model/edits';
import { changedAt, flowAt, type Flow } from '../model/flow';
import type { DraftKeeper } from './draft-keeper';
import { edit, type Editor, type EditorState } from './editor';

export interface Design {
  code: string;
  agent: Agent | undefined;
  readOnly: boolean;
  /** Those that this tenant may use. */
  nodeTypes: NodeTypeView[];
  editor: Editor;
  keeper: DraftKeeper;
}

export const DesignContext = createContext<Design | undefined>(undefined);

export function useDesign(): Design {
  const design = use(DesignContext);
  if (!design) throw new Error('This belongs inside the designer');
  return design;
}

export const useEditor = <T>(pick: (state: EditorState) => T): T => useStore(useDesign().editor, pick);

/** The view, the panel or the source's format. The browser's Back undoes a choice. */
export const useChoice = (name: 'view' | 'panel' | 'format'): ReturnType<typeof useParameter> =>
  useParameter(name, { replace: false });

export interface Scope {
  /** The open groups, outermost first. */
  groups: string[];
  /** What stands before a node's id in findings and runs. */
  prefix: string;
  open: (groups: string[], selection?: Selection) => void;
  change: (change: (flow: Flow) => Flow, options?: { key?: string; selection?: Selection }) => void;
  /** As it is now, for an event's handler. */
  current: () => Flow | undefined;
}

/** The workflow itself, or the group that is open. */
export function useScope(): Scope {
  const { editor, readOnly } = useDesign();
  const [search, setSearch] = useSearchParams();
  return useMemo(() => {
    const groups = search.getAll('in');
    return {
      groups,
      prefix: groups.map((id) => `${id}/`).join(''),
      open(wanted, selection = NOTHING) {
        const next = new URLSearchParams([...search].filter(([name]) => name !== 'in' && name !== 'view'));
        for (const id of wanted) next.append('in', id);
        editor.setState({ selection });
        if (next.toString() !== search.toString()) setSearch(next);
      },
      change(change, options) {
        if (!readOnly) edit(editor, changedAt(editor.getState().definition, groups, change), options);
      },
      current: () => flowAt(editor.getState().definition, groups),
    };
  }, [editor, readOnly, search, setSearch]);
}

/** Undefined when it cannot be drawn. */
export function useFlow(): Flow | undefined {
  const definition = useEditor((state) => state.definition);
  const { groups } = useScope();
  return useMemo(() => flowAt(definition, groups), [definition, groups]);
}
