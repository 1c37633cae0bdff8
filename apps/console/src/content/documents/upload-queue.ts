import { create } from 'zustand';
import {
  formatOf,
  importDocuments,
  listDocuments,
  searchStatus,
  uploadFile,
  type LineDefaults,
  type Readers,
} from '#contract/retrieval';
import { Code, LIMITS, messageOf } from '#kernel';
import { upload } from '../../api/client';
import { reread } from '../../api/hooks';
import { hasCode } from '../../api/problem';
import { sentence } from '../../ui/words';

/** The server reads two files at once. */
const AT_ONCE = 2;
const OUTCOMES = { added: 'Added', changed: 'Replaced', unchanged: 'Unchanged' };

export type UploadOptions = Omit<LineDefaults, 'readers'> & { readers: Readers };

export interface Upload {
  id: number;
  file: File;
  options: UploadOptions;
  /** `exists`: a document has its code, and the user must say whether to replace it. `unfit`: trying again cannot help. */
  status: 'waiting' | 'sending' | 'done' | 'failed' | 'unfit' | 'exists';
  replace: boolean;
  /** How much of it has been sent, from 0 to 1. */
  share: number;
  message?: string;
  warnings?: string[];
  document?: string;
}

/** Outside any screen, so that uploads go on while the user is elsewhere in the console. */
export const useUploads = create<{ uploads: Upload[] }>(() => ({ uploads: [] }));
let lastId = 0;

export const isUnderWay = ({ status }: Upload): boolean => status === 'waiting' || status === 'sending';

addEventListener('beforeunload', (event) => useUploads.getState().uploads.some(isUnderWay) && event.preventDefault());

function change(id: number, fields: Partial<Upload>): void {
  useUploads.setState(({ uploads }) => ({
    uploads: uploads.map((each) => (each.id === id ? { ...each, ...fields } : each)),
  }));
}

function faultOf({ name, size }: File): string | undefined {
  if (!formatOf(name)) return 'This kind of file cannot be read. Save it as PDF, Word (.docx), HTML or text';
  if (size > LIMITS.fileBytes) return `A file may have at most ${LIMITS.fileBytes / 2 ** 20} MiB. Split it`;
  if (!Code.safeParse(name.trim()).success) return `Give it a plain name of at most ${LIMITS.nameLength} characters`;
  return undefined;
}

async function send({ id, file, options, replace }: Upload): Promise<Partial<Upload>> {
  const onProgress = (share: number): void => change(id, { share });
  if (formatOf(file.name) === 'json-lines') {
    const { added, changed, unchanged, skipped } = await upload(
      importDocuments,
      { ...options, name: file.name },
      file,
      onProgress,
    );
    return {
      status: added + changed + unchanged > 0 ? 'done' : 'unfit',
      message: `Added ${added}, replaced ${changed}, unchanged ${unchanged}, skipped ${skipped.length}`,
      warnings: skipped.map(({ line, message }) => `Line ${line}: ${message}`),
    };
  }
  const input = { ...options, code: file.name.trim(), ifMatch: replace ? undefined : '0' };
  const { outcome, document, warnings } = await upload(uploadFile, input, file, onProgress);
  return {
    status: 'done',
    message: OUTCOMES[outcome],
    document: document.code,
    warnings: warnings.map(({ message }) => sentence(message)),
  };
}

function failure(error: unknown): Partial<Upload> {
  if (hasCode(error, 'version-mismatch'))
    return {
      status: 'exists',
      message: 'A document of this name exists. Replacing it also replaces its readers, type, tags and fields',
    };
  return { status: hasCode(error, 'invalid', 'too-large') ? 'unfit' : 'failed', message: sentence(messageOf(error)) };
}

function goOn(): void {
  const { uploads } = useUploads.getState();
  const next = uploads.find(({ status }) => status === 'waiting');
  if (!next || uploads.filter(({ status }) => status === 'sending').length >= AT_ONCE) return;
  change(next.id, { status: 'sending' });
  void send(next)
    .catch(failure)
    .then((result) => {
      change(next.id, result);
      void reread(listDocuments, searchStatus);
      goOn();
    });
  goOn();
}

export function enqueue(files: File[], options: UploadOptions): void {
  const fresh = files.map((file): Upload => {
    const message = faultOf(file);
    return { id: ++lastId, file, options, replace: false, share: 0, status: message ? 'unfit' : 'waiting', message };
  });
  useUploads.setState(({ uploads }) => ({ uploads: [...uploads, ...fresh] }));
  goOn();
}

export function sendAgain({ id, status, replace }: Upload): void {
  change(id, { status: 'waiting', share: 0, message: undefined, replace: replace || status === 'exists' });
  goOn();
}

export const keepUploads = (keep: (upload: Upload) => boolean): void =>
  useUploads.setState(({ uploads }) => ({ uploads: uploads.filter(keep) }));
