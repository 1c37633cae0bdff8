import { createInterface } from 'node:readline';
import type { Agent } from '#contract/agents';
import { answerText, GrowingAnswer, messageVariableOf, type Chat, type ChatTurn, type Run } from '#contract/execution';
import { messageOf } from '#kernel';
import { CommandError, runPath, type ApiClient } from '../api-client.js';
import { pairs } from '../options.js';
import { itemsOf } from '../pages.js';
import { siteToken } from '../program.js';
import { print, printable, printAside, printJson } from '../terminal.js';
import { sourceLines } from './lines.js';

export interface ChatOptions {
  chat?: string;
  input?: string[];
  json?: boolean;
}

const INTERRUPTED = 130;

/** Prints a run's answer as it comes. A person also sees a reply that may turn out not to be it; a pipe does not. */
async function showAnswer(api: ApiClient, id: string, quiet: boolean): Promise<Run> {
  let shown = { answer: new GrowingAnswer(), request: 0, any: false };
  const ofTools = new Set<number | undefined>();
  const endLine = (): unknown => shown.any && process.stdout.write('\n');
  /** The step whose reply is being shown, so that two at once do not mingle. */
  let speaking: number | undefined;
  for await (const { event, delta } of api.stream(id, quiet ? 'events' : 'stream')) {
    if (event?.parentStep !== undefined) ofTools.add(event.step);
    if (event?.type === 'ModelReplied' && event.step === speaking) speaking = undefined;
    if (event?.type === 'TaskOpened' || event?.type === 'ChildWaiting') printAside(`The run ${id} waits for a person`);
    if (!delta || !(delta.answer || process.stdout.isTTY) || ofTools.has(delta.step)) continue;
    if ((speaking ??= delta.step) !== delta.step) continue;
    if (delta.request !== shown.request) {
      endLine();
      shown = { answer: new GrowingAnswer(), request: delta.request, any: false };
    }
    process.stdout.write(printable(shown.answer.add(delta)));
    shown.any = true;
  }

  const run = await api.call<Run>('GET', runPath(id));
  if (quiet) return run;
  const answer = answerText(run.output);
  const rest = run.status === 'completed' ? shown.answer.rest(answer) : undefined;
  if (rest === undefined) endLine();
  if (run.status !== 'completed') {
    printAside(run.error?.message ?? `The run was ${run.status}`);
    return run;
  }
  if (rest === undefined) printAside('That was not the answer. This is:');
  print(rest ?? answer);
  for (const line of sourceLines(run)) printAside(line);
  return run;
}

async function showEarlierTurns(api: ApiClient, chat: string): Promise<void> {
  for await (const { input, output, status } of itemsOf<ChatTurn>(api, `/v1/chats/${chat}/messages`))
    print(`> ${input ?? '(gone)'}\n${output ?? `(${status})`}`);
}

export async function chat(api: ApiClient, code: string, options: ChatOptions): Promise<number> {
  const others = pairs('--input', options.input);
  const agent = await api.call<Agent>('GET', `/v1/agents/${encodeURIComponent(code)}`);
  const variable = messageVariableOf(agent.inputVariables);
  if (variable === undefined) throw new CommandError(`"${code}" declares no input variable for a message`);
  const { id, workflow } = await (options.chat === undefined
    ? api.call<Chat>('POST', '/v1/chats', { agent: code })
    : api.call<Chat>('GET', `/v1/chats/${encodeURIComponent(options.chat)}`));
  if (workflow !== code) throw new CommandError(`That chat is with "${workflow}", not with "${code}"`);
  const sessions = agent.inputVariables.filter((name) => !messageVariableOf([name])).map((name) => [name, id] as const);
  printAside(`Chat ${id} (go on with it later by --chat)`);

  const atTerminal = process.stdin.isTTY;
  if (atTerminal && !options.json) await showEarlierTurns(api, id);
  const lines = createInterface({
    input: process.stdin,
    output: atTerminal ? process.stderr : undefined,
    prompt: '> ',
  });
  let starting: Promise<Run> | undefined;
  // A turn that is left running would hold up the chat's next one.
  const leave = async (): Promise<void> => {
    await starting
      ?.then((run) => api.call('POST', `${runPath(run.id)}/cancel`))
      .catch((error: unknown) => printAside(messageOf(error)));
    process.exit(INTERRUPTED);
  };
  for (const source of [lines, process]) source.once('SIGINT', () => void leave());
  let isOpen = atTerminal;
  lines.once('close', () => (isOpen = false));
  const prompt = (): unknown => isOpen && lines.prompt();

  let exitCode = 0;
  try {
    prompt();
    for await (const line of lines) {
      const text = line.replace(/^\ufeff/, '');
      // Bytes in another encoding would reach the agent as noise.
      if (/[\0\ufffd]/.test(text)) throw new CommandError('Standard input must be text in UTF-8');
      if (text.trim()) {
        const input = Object.fromEntries([...sessions, ...others, [variable, text]]);
        starting = api.call('POST', '/v1/runs', {
          agent: code,
          chat: id,
          input,
          onBehalfOf: siteToken(),
        });
        const run = await showAnswer(api, (await starting).id, options.json ?? false);
        starting = undefined;
        if (options.json) printJson(run);
        if (run.status !== 'completed') exitCode = 1;
      }
      prompt();
    }
  } finally {
    lines.close();
    process.stdin.destroy();
  }
  return exitCode;
}
