import pLimit from 'p-limit';
import { deleteDraft, putDraft, putWorkflow, type Publication } from '#contract/workflows';
import { call } from '../../api/client';
import { useCredentials } from '../../api/credentials';
import { hasCode } from '../../api/problem';
import { tell } from '../../ui/tell';
import { differences } from '../model/differences';
import { same, type Fields } from '../model/flow';
import { merge, type Side } from '../model/merge';
import { edit, isUnsaved, nodesOnly, type Editor } from './editor';
import { keepCopy, needsCopy } from './local-copy';
import { readServerCopy, readVersion } from './server-copy';

/** Each saved draft is an event that stays, so it waits for a real pause. */
const IDLE_MS = 3000;
const RETRY_MS = 10_000;

/** Keeps an editor's work safe: in the browser at once, as the draft after a pause, and merged with colleagues' work. */
export class DraftKeeper {
  private readonly inTurn = pLimit(1);
  private timer?: number;
  private watching = false;

  constructor(
    private readonly editor: Editor,
    private readonly code: string,
    private readonly copyKey: string,
  ) {}

  /** Gives the function that stops it. */
  watch(): () => void {
    const { editor } = this;
    const listening = new AbortController();
    const leaving = (event: Event): void => {
      // Written again, since another tab shares the place.
      if (needsCopy(editor.getState()) && !keepCopy(this.copyKey, editor.getState())) event.preventDefault();
    };
    addEventListener('beforeunload', leaving, listening);
    addEventListener('focus', () => this.saveIn(0), listening);
    const stops = [
      editor.subscribe((now, before) => {
        if (now.definition !== before.definition) this.saveIn(IDLE_MS);
        if (now.definition !== before.definition || now.source !== before.source) keepCopy(this.copyKey, now);
      }),
      useCredentials.subscribe(({ ended }, before) => before.ended && !ended && this.saveIn(0)),
    ];
    this.watching = true;
    if (isUnsaved(editor.getState())) this.saveIn(0);
    return () => {
      for (const stop of stops) stop();
      listening.abort();
      this.watching = false;
      clearTimeout(this.timer);
      if (isUnsaved(editor.getState())) this.save().catch(() => undefined);
    };
  }

  /** Saves what is unsaved. With nothing to save, it takes in what colleagues have saved. */
  save(): Promise<void> {
    return this.work(async () => {
      await this.pull();
      await this.push();
    });
  }

  /** Undefined when a colleague's changes came in, which the user should see before they are published. */
  publish(): Promise<Publication | undefined> {
    const { editor, code } = this;
    const seen = editor.getState().definition;
    return this.work(async () => {
      await this.pull();
      const { stored, published } = editor.getState();
      if (stored.basedOn !== published.version) {
        await this.takeIn(await readVersion(code, stored.basedOn), published.definition);
        editor.setState({ stored: { ...stored, basedOn: published.version } });
      }
      const isAsSeen = differences(seen, editor.getState().definition).length === 0;
      await this.push();
      if (!isAsSeen) return undefined;
      const { definition, revision } = editor.getState().stored;
      const publication = await call(putWorkflow, {
        code,
        definition: JSON.stringify(definition),
        ifMatch: String(published.version),
      });
      const { version } = publication;
      // Publishing discards a draft that is just the same. One that lacks the positions given here is not.
      if (revision > 0) await call(deleteDraft, { code, ifMatch: String(revision) }).catch(() => undefined);
      editor.setState({ published: { version, definition }, stored: { definition, revision: 0, basedOn: version } });
      return publication;
    });
  }

  /** Back to the version in force. It can be undone. */
  discard(): Promise<void> {
    const { editor, code } = this;
    return this.work(async () => {
      const { stored, published } = editor.getState();
      if (stored.revision > 0) await call(deleteDraft, { code, ifMatch: String(stored.revision) });
      editor.setState({
        source: undefined,
        stored: { definition: published.definition, revision: 0, basedOn: published.version },
      });
      edit(editor, published.definition, { selection: nodesOnly(editor.getState()) });
    });
  }

  private saveIn(ms: number): void {
    clearTimeout(this.timer);
    if (!this.watching) return;
    const attempt = (): void => {
      this.save().catch((error: unknown) => {
        if (!hasCode(error, 'invalid', 'too-large', 'unauthenticated', 'forbidden')) this.saveIn(RETRY_MS);
      });
    };
    this.timer = window.setTimeout(attempt, ms);
  }

  private work<T>(task: () => Promise<T>): Promise<T> {
    const { editor } = this;
    return this.inTurn(async () => {
      editor.setState({ busy: true });
      try {
        // Someone saved between the reading and the writing, so it is read again.
        const result = await task().catch((error: unknown) =>
          hasCode(error, 'version-mismatch') ? task() : Promise.reject(error as Error),
        );
        editor.setState({ failure: undefined });
        return result;
      } catch (error) {
        // A refusal to publish says nothing of whether the draft is safe.
        editor.setState({ failure: isUnsaved(editor.getState()) ? (error as Error) : undefined });
        throw error;
      } finally {
        editor.setState({ busy: false });
        keepCopy(this.copyKey, editor.getState());
      }
    });
  }

  private async pull(): Promise<void> {
    const { editor } = this;
    const server = await readServerCopy(this.code);
    if (!server) throw new Error('This workflow has been deleted. Copy it from the source view to keep it');
    const { stored: known } = editor.getState();
    const { stored, published } = server;
    // A draft that someone threw away is still this user's work.
    const wasDiscarded = known.revision > 0 && stored.revision === 0 && published.version === known.basedOn;
    if (!wasDiscarded) await this.takeIn(known.definition, stored.definition);
    const basedOn = stored.revision > 0 && stored.revision === known.revision ? known.basedOn : stored.basedOn;
    editor.setState({ published, stored: { ...stored, basedOn } });
  }

  private async push(): Promise<void> {
    const { editor, code } = this;
    const state = editor.getState();
    if (!isUnsaved(state)) return;
    const { definition, stored } = state;
    const { revision, warnings } = await call(putDraft, {
      code,
      definition: JSON.stringify(definition),
      ifMatch: String(stored.revision),
    });
    editor.setState({ stored: { ...stored, definition, revision } });
    const moved = warnings.filter((warning) => warning.code === 'token-moved');
    if (moved.length === 0) return;
    for (const { message } of moved) tell(message);
    await this.pull();
  }

  private async takeIn(base: Fields, theirs: Fields): Promise<void> {
    if (same(base, theirs)) return;
    const { editor } = this;
    const mine = editor.getState().definition;
    const { clashes } = merge(base, mine, theirs);
    // Nobody is there to choose. The browser's copy stays, and the question comes when the workflow is next opened.
    if (clashes.length > 0 && !this.watching) throw new Error('A colleague has changed the same things');
    const sides =
      clashes.length > 0
        ? await new Promise<Side[]>((settle) => editor.setState({ conflict: { clashes, settle } }))
        : [];
    editor.setState({ conflict: undefined });
    const { merged } = merge(base, editor.getState().definition, theirs, (index) => sides[index] ?? 'mine');
    if (same(merged, mine)) return;
    edit(editor, merged, { selection: nodesOnly(editor.getState()) });
    if (differences(mine, merged).length > 0) tell('The diagram now has the changes that were saved meanwhile');
  }
}
