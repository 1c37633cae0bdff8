import { Injectable } from '@nestjs/common';
import { toPage, wholeCharacters, type Caller, type Deleted, type InputOf, type Page } from '#kernel';
import { Clock, Database, Handles, Ledger, type Transaction } from '#platform';
import {
  CHAT_STREAM,
  ChatCreated,
  ChatDeleted,
  createChat,
  deleteChat,
  getChat,
  listChats,
  listChatTurns,
  type Chat,
  type ChatTurn,
} from '../../contract/index.js';
import {
  listChatRows,
  listTurnRows,
  removeChat,
  requireChat,
  writeChat,
  type ChatRow,
} from '../../infra/chats/chat-rows.js';
import { TurnTexts } from '../../infra/chats/turn-texts.js';
import { newRunId, startTimeOf } from '../../infra/run-ids.js';
import { RunStarter } from '../../infra/run-starter.js';

/** A page of turns ends early at about this size. */
const PAGE_CHARACTERS = 16 * 1024 * 1024;

const TITLE_LENGTH = 100;

const viewOf = (row: ChatRow, title: string | null): Chat => ({ ...row, title, createdAt: startTimeOf(row.id) });

@Injectable()
export class Chats {
  constructor(
    private readonly db: Database,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly starter: RunStarter,
    private readonly texts: TurnTexts,
  ) {}

  @Handles(createChat)
  async create(caller: Caller, input: InputOf<typeof createChat>): Promise<Chat> {
    const { tenant, user } = caller;
    const code = input.agent ?? input.workflow ?? '';
    const { agent } = await this.starter.open({ tenant, user, code, kind: input.agent ? 'agent' : 'workflow' });
    const fields = { agent: agent?.code ?? null, workflow: code };
    // Like a run's, its id holds the time and orders lists.
    const row = { id: newRunId(this.clock.now()), ...fields };
    await this.db.inTenant(caller, async (tx) => {
      await (await this.ledger.open(tx, CHAT_STREAM + row.id)).append(ChatCreated, fields);
      await writeChat(tx, user.id, row);
    });
    return viewOf(row, null);
  }

  @Handles(listChats)
  async list(caller: Caller, filter: InputOf<typeof listChats>): Promise<Page<Chat>> {
    const rows = await this.db.inTenant(caller, (tx) => listChatRows(tx, caller.user.id, filter));
    const { items, next } = toPage(
      rows,
      filter.limit,
      ({ id }) => id,
      (row) => row,
    );
    const chats: Chat[] = [];
    for (const row of items) chats.push(await this.db.inTenant(caller, (tx) => this.titled(tx, row)));
    return { items: chats, next };
  }

  @Handles(getChat)
  get(caller: Caller, { id }: InputOf<typeof getChat>): Promise<Chat> {
    return this.db.inTenant(caller, async (tx) => this.titled(tx, await requireChat(tx, caller.user.id, id)));
  }

  @Handles(deleteChat)
  delete(caller: Caller, input: InputOf<typeof deleteChat>): Promise<Deleted> {
    return this.db.inTenant(caller, async (tx) => {
      const { id } = await requireChat(tx, caller.user.id, input.id);
      const stream = await this.ledger.open(tx, CHAT_STREAM + id);
      // Again under the lock, so that of two deletions one is recorded.
      await requireChat(tx, caller.user.id, id);
      await stream.append(ChatDeleted, {});
      await removeChat(tx, id);
      return { deleted: true };
    });
  }

  @Handles(listChatTurns)
  async turns(caller: Caller, { id, after, limit }: InputOf<typeof listChatTurns>): Promise<Page<ChatTurn>> {
    const rows = await this.db.inTenant(caller, async (tx) =>
      listTurnRows(tx, (await requireChat(tx, caller.user.id, id)).id, Number(after ?? 0), limit),
    );
    const items: ChatTurn[] = [];
    let size = 0;
    for (const { run, status } of rows.slice(0, limit)) {
      if (size >= PAGE_CHARACTERS) break;
      const text = await this.db.inTenant(caller, (tx) => this.texts.of(tx, run));
      const input = 'input' in text ? text.input : null;
      const output = 'output' in text ? text.output : null;
      items.push({ run, status: output === null ? status : 'completed', input, output, createdAt: startTimeOf(run) });
      size += (input?.length ?? 0) + (output?.length ?? 0);
    }
    return { items, next: items.length < rows.length ? String(rows[items.length - 1]?.turn) : null };
  }

  /** The title is stored nowhere, so it goes when the first turn is erased. */
  private async titled(tx: Transaction, row: ChatRow): Promise<Chat> {
    const [first] = await listTurnRows(tx, row.id, 0, 0);
    const message = first && (await this.texts.messageOf(tx, first.run));
    return viewOf(row, message ? wholeCharacters(message.slice(0, TITLE_LENGTH)) : null);
  }
}
