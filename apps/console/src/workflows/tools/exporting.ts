import { exportWorkflow, type FileFormat } from '#contract/workflows';
import { send } from '../../api/client';
import type { Design } from '../draft/design';

export const FORMATS: Record<FileFormat, { label: string; ending: string }> = {
  native: { label: 'Runledger JSON', ending: 'json' },
  liferay: { label: 'Liferay XML', ending: 'xml' },
  'liferay-json': { label: 'Liferay JSON', ending: 'liferay.json' },
  'node-graph': { label: 'Node graph', ending: 'graph.json' },
};

/** What the editor shows, as a file. The server converts only what it has, so the draft is saved first. */
export async function exported({ code, editor, keeper, readOnly }: Design, format: FileFormat): Promise<string> {
  if (format === 'native') return JSON.stringify(editor.getState().definition, null, 2);
  if (!readOnly) await keeper.save();
  const version = editor.getState().stored.revision > 0 ? 'draft' : undefined;
  const text = await (await send(exportWorkflow, { code, format, version })).text();
  return format === 'liferay' ? text : JSON.stringify(JSON.parse(text), null, 2);
}
