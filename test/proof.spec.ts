import { generateKeyPairSync, sign } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { checkpointStatement, keyStatement } from '#contract/identity';
import { verifyExport } from '#proof';
import { consistencySpans, Frontier, leafHash } from '../libs/execution/src/proof/merkle.js';
import { auditOf } from './support/audits.js';
import type { Client } from './support/client.js';
import { runCommand } from './support/command.js';
import { inARow, variables } from './support/definitions.js';
import { rehashed, rewriteSql } from './support/forgery.js';
import { defineAgent, endOf, eventsOf, llmNode, replayOf, runToEnd, templateNode } from './support/runs.js';
import { Server, type Admin } from './support/server.js';
import { scratchFolder } from './support/store.js';

let server: Server;
let folder: string;

const exportOf = (user: Client, run: { id: string }) => user.get(`/v1/runs/${run.id}/export`);
const checkpoint = (user: Client) => user.post('/v1/checkpoints');
const cli = (user: Client | undefined, ...args: string[]) =>
  runCommand(args, user && { RUNLEDGER_URL: server.url, RUNLEDGER_KEY: user.key! }, folder);
function saved(name: string, value: unknown) {
  writeFileSync(join(folder, name), typeof value === 'string' ? value : JSON.stringify(value));
  return name;
}
async function audit(user: Client, kept: { tenant: string }, ...more: string[]) {
  const { code, stdout } = await cli(user, 'audit', '--json', '--checkpoint', saved(kept.tenant, kept), ...more);
  return { code, ...JSON.parse(stdout) };
}
async function newTenant() {
  const admin = await server.newTenant();
  await defineAgent(admin, 'flow', [templateNode('Pay {{request}}')]);
  return admin;
}

beforeAll(async () => {
  server = await Server.start();
  folder = scratchFolder();
});

describe('checkpoints', () => {
  it('gain one leaf for each head that has moved, and each extends the last', async () => {
    const admin = await newTenant();
    const first = await checkpoint(admin);
    expect(await checkpoint(admin)).toEqual(first);
    const run = await runToEnd(admin, 'flow');
    const second = await checkpoint(admin);
    expect(second).toMatchObject({ number: 2, size: first.size + 1 });
    const leaves = (await admin.get('/v1/ledger/leaves')).items;
    expect(leaves.at(-1)).toMatchObject({ stream: `run/${run.id}`, seq: run.seq });

    const rootOf = ([start, end]: readonly number[]) => {
      const tree = new Frontier();
      for (const leaf of leaves.slice(start, end)) tree.append(leafHash(leaf));
      return tree.root;
    };
    expect([first.root, second.root]).toEqual([rootOf([0, first.size]), rootOf([0, second.size])]);
    expect(second.consistency).toEqual(consistencySpans(first.size, second.size).map(rootOf));
    const consistency = `/v1/checkpoints/consistency?from=${first.size}&to=`;
    expect((await admin.get(consistency + second.size)).path).toEqual(second.consistency);
    expect((await admin.send('GET', consistency + (second.size + 1))).status).toBe(422);
    expect(await admin.get('/v1/checkpoints?limit=1')).toEqual({ items: [second], next: '2' });
    expect(await admin.get('/v1/checkpoints?after=2')).toEqual({ items: [first], next: null });
  });

  it('miss no commit while runs and exports race them', async () => {
    const admin = await newTenant();
    await defineAgent(admin, 'slow', [llmNode(), llmNode({ id: 'again' })]);
    const kept = await checkpoint(admin);
    const files = await Promise.all(
      Array.from({ length: 20 }, async () => exportOf(admin, await runToEnd(admin, 'slow', 'x', { wait: 0 }))),
    );
    expect(files.map((file) => verifyExport(file, [kept.key]).fault)).toEqual(files.map(() => undefined));
    expect(await auditOf(admin, kept)).toMatchObject({ passed: true, findings: [] });
  });

  it('are for auditors, as is the ledger, and keys are rotated by admins', async () => {
    const admin = await newTenant();
    const [user, auditor] = [await admin.newUser('user'), await admin.newUser('auditor', ['auditor'])];
    for (const route of ['checkpoints', 'ledger/leaves', 'ledger/streams', 'ledger/events'])
      expect([route, (await user.send('GET', `/v1/${route}`)).status]).toEqual([route, 403]);
    expect((await user.send('POST', '/v1/checkpoints')).status).toBe(403);
    expect((await auditor.send('POST', '/v1/signing-keys/rotate')).status).toBe(403);

    const [{ seq }] = await Promise.all([runToEnd(user, 'flow'), runToEnd(user, 'flow')]);
    for (const [route, limit] of Object.entries({ streams: 2, events: 5 })) {
      const paged: any[] = [];
      for (let after = ''; after !== null;) {
        const page = await admin.get(`/v1/ledger/${route}?limit=${limit}&after=${after}`);
        paged.push(...page.items);
        after = page.next;
      }
      const runs = paged.filter(({ stream }) => stream.startsWith('run/'));
      expect(runs).toHaveLength(route === 'streams' ? 2 : 2 * seq);
      expect(new Set(paged.map(({ hash }) => hash)).size).toBe(paged.length);
    }
  });
});

describe('an export', () => {
  let admin: Admin;
  let user: Client & { id: string };
  let older: any;
  let file: any;
  let keys: string[];

  beforeAll(async () => {
    admin = await newTenant();
    user = await admin.newUser('ann');
    const wired = { inputVariables: variables('request'), outputVariables: variables('response') };
    await defineAgent(admin, 'talk', [{ id: 'hand', type: 'agent', agent: 'flow', ...wired }, llmNode()]);
    const chat = (await user.post('/v1/chats', { agent: 'talk' })).id;
    older = await exportOf(user, await runToEnd(user, 'talk', 'First é', { chat }));
    await admin.post('/v1/signing-keys/rotate');
    file = await exportOf(user, await runToEnd(user, 'talk', 'Second', { chat, labels: { claim: '7' } }));
    keys = (await user.get('/v1/signing-keys')).items.map(({ key }) => key);
  });

  it('holds the plans, child runs and earlier turns, and names no other run', () => {
    expect(file).toMatchObject({ runs: { length: 2 }, plans: { length: 2 }, keys: { length: 2 } });
    expect(file.turns).toMatchObject([{ run: older.run, texts: { input: 'First é' } }]);
    expect(JSON.stringify(file)).not.toContain(older.runs[1].id);
    expect(verifyExport(file, keys)).toMatchObject({ passed: true, outcome: 'verified', lastEvent: 'RunCompleted' });
  });

  it('is checked with no server, and the verdict says whether the signer was', async () => {
    const name = saved('run.json', `\ufeff${JSON.stringify(file, null, 2).replaceAll('\n', '\r\n')}`);
    const [unpinned, pinned, stranger, broken, absent] = await Promise.all([
      cli(undefined, 'verify', name),
      cli(undefined, 'verify', name, '--key', saved('kept.json', older.checkpoint)),
      cli(undefined, 'verify', name, '--key', 'A'.repeat(64)),
      cli(undefined, 'verify', saved('cut.json', JSON.stringify(file).slice(0, -9))),
      cli(undefined, 'verify', 'absent.json'),
    ]);
    expect(unpinned).toMatchObject({ code: 0, stdout: expect.stringContaining('The signer was not checked') });
    expect(pinned).toMatchObject({ code: 0, stdout: expect.stringContaining(`Signed by ${keys[1]}`) });
    expect(stranger).toMatchObject({ code: 1, stdout: expect.stringMatching(/^wrong-signer/) });
    expect(broken).toMatchObject({ code: 1, stdout: expect.stringMatching(/^invalid: .*not valid JSON/) });
    expect(absent).toMatchObject({ code: 2, stderr: expect.stringContaining('absent.json cannot be read') });
  });

  it('follows a pinned key to its successor, and never to a key that claims to come before it', () => {
    const outcome = (value: unknown, key: string) => verifyExport(value, [key]).outcome;
    expect([outcome(older, keys[0]), outcome(file, keys[0]), outcome(file, keys[1]), outcome(older, keys[1])]).toEqual([
      ...['verified', 'verified', 'verified'],
      'wrong-signer',
    ]);

    const { privateKey, publicKey } = generateKeyPairSync('ed25519');
    const key = Buffer.from(publicKey.export({ format: 'jwk' }).x!, 'base64url').toString('hex');
    const signed = (fields: any, statement: any) => ({
      ...fields,
      signature: sign(null, Buffer.from(statement(fields)), privateKey).toString('hex'),
    });
    const [first, second] = file.keys;
    const own = signed({ ...first, key }, keyStatement);
    const forged = (line: object[]) => ({
      ...file,
      checkpoint: signed({ ...file.checkpoint, key }, checkpointStatement),
      keys: line,
    });
    expect(verifyExport(forged([own]))).toMatchObject({ passed: true, signerChecked: false });
    expect(outcome(forged([own]), keys[0])).toBe('wrong-signer');
    expect(outcome(forged([own, signed(second, keyStatement)]), keys[1])).toBe('tampered');
    expect(outcome(forged([first, signed({ ...second, key }, keyStatement)]), keys[0])).toBe('tampered');
  });

  it('fails when any one of its fields is changed, dropped or doubled', () => {
    const pathsIn = (value: any): string[][] =>
      typeof value === 'object' && value
        ? Object.keys(value).flatMap((name) => [[name], ...pathsIn(value[name]).map((path) => [name, ...path])])
        : [];
    const changed = (value: any, n: number) => {
      if (typeof value === 'number') return value + 1 + (n % 3);
      if (typeof value !== 'string') return value === null ? ['x', 1][n % 2] : null;
      const at = n % value.length;
      return value.slice(0, at) + (value[at] === '1' ? '2' : '1') + value.slice(at + 1);
    };
    const edits: Record<string, (holder: any, name: string, n: number) => unknown> = {
      change: (holder, name, n) => (holder[name] = changed(holder[name], n)),
      drop: (holder, name) => (Array.isArray(holder) ? holder.splice(Number(name), 1) : (holder[name] = null)),
      double: (holder, name) => (Array.isArray(holder) ? holder.push(holder[name]) : (holder[`${name}2`] = 1)),
    };
    const original = JSON.stringify(file);
    const paths = pathsIn(file);
    expect(paths.length).toBeGreaterThan(300);
    for (const [seed, path] of paths.entries()) {
      const fails = (n: number) =>
        Object.entries(edits).forEach(([kind, edit]) => {
          const copy = JSON.parse(original);
          const holder = path.slice(0, -1).reduce((value, name) => value[name], copy);
          edit(holder, path.at(-1)!, n);
          if (JSON.stringify(copy) !== original)
            expect([kind, path, verifyExport(copy).passed]).toEqual([kind, path, false]);
        });
      fc.assert(fc.property(fc.nat(), fails), { seed, numRuns: 1 });
    }
  });

  it('fails when a chain is cut or rewritten with fresh hashes, at any event', () => {
    for (const [index, { id, events }] of file.runs.entries()) {
      const faultWith = (others: any[]) =>
        verifyExport({ ...file, runs: file.runs.with(index, { ...file.runs[index], events: others }) }).fault;
      const named = { run: id, reason: expect.stringContaining('does not cover') };
      for (const [at, event] of events.entries()) {
        const rewritten = rehashed(admin.tenant, `run/${id}`, events.with(at, { ...event, actor: 'other' }));
        expect(faultWith(rewritten)).toMatchObject(named);
        if (at > 0) expect(faultWith(events.slice(0, at))).toMatchObject(named);
      }
      const [{ salt, payload }] = events;
      expect(
        faultWith(events.with(0, { ...events[0], salt: salt + payload[0], payload: payload.slice(1) })),
      ).toBeDefined();
    }
  });

  it('covers a run that waits, as far as it has come', async () => {
    await admin.put('/v1/workflows/asking', inARow({ id: 'ask', type: 'task', assignees: { initiator: true } }));
    const run = await admin.post('/v1/runs', { workflow: 'asking', wait: 100 });
    expect(verifyExport(await exportOf(admin, run))).toMatchObject({ passed: true, events: run.seq });
  });

  it("is made in bulk for a selection, and reading another's is recorded", async () => {
    const [stranger, auditor] = [await admin.newUser('bob'), await admin.newUser('aud', ['auditor'])];
    expect((await stranger.send('GET', `/v1/runs/${file.run}/export`)).status).toBe(404);
    expect(await stranger.get('/v1/exports')).toEqual({ items: [], next: null });
    const page = await user.get('/v1/exports?agent=talk&limit=1');
    expect(page).toMatchObject({ items: [{ run: file.run }], next: file.run });
    const rest = await user.get(`/v1/exports?agent=talk&after=${page.next}`);
    expect(rest).toMatchObject({ items: [{ run: older.run }], next: null });

    expect((await cli(auditor, 'export', '--label', 'claim=7', '--out', 'claim')).code).toBe(0);
    const ids = file.runs.map(({ id }) => id);
    expect(readdirSync(join(folder, 'claim')).sort()).toEqual(ids.map((id) => `${id}.json`).sort());
    const written = JSON.parse(readFileSync(join(folder, 'claim', `${file.run}.json`), 'utf8'));
    expect(verifyExport(written, keys).outcome).toBe('verified');
    const reads = (await admin.get('/v1/ledger/events')).items.filter(({ stream }) => stream === `reads/${auditor.id}`);
    expect(reads.flatMap(({ facts }) => JSON.parse(facts).runs).sort()).toEqual([...ids, older.run].sort());
  });

  it('of a fork leaves out the child that it reused from its origin', async () => {
    const origin = await runToEnd(user, 'talk');
    const fork = await user.post(`/v1/runs/${origin.id}/fork`, { node: 'ask', wait: 100 });
    const forked = await exportOf(user, fork);
    expect(forked.runs[0].events.map(({ type }) => type)).toContain('ChildStarted');
    expect(verifyExport(forked, keys)).toMatchObject({ outcome: 'verified', runs: 1 });
  });

  it('of a later turn passes as soon as an earlier one is erased', async () => {
    await admin.post(`/v1/runs/${older.run}/erase`, { reason: 'Asked for' });
    const later = await exportOf(user, { id: file.run });
    expect(verifyExport(later, keys)).toMatchObject({ passed: true, outcome: 'erased', erasedTurns: [older.run] });
    expect(JSON.stringify(later.turns)).not.toContain('First');
  });

  it('still passes after its user is erased, as does an audit, which names the erasures since', async () => {
    const kept = await checkpoint(admin);
    await admin.delete('/v1/users/ann');
    await admin.post('/v1/erasures', { user: user.id, reason: 'Asked for', wait: 100 });
    const erased = await exportOf(admin, { id: file.run });
    expect(JSON.stringify(erased)).not.toMatch(/First|Second/);
    expect(verifyExport(erased, keys)).toMatchObject({ passed: true, outcome: 'erased', erasedRuns: { length: 2 } });
    const { findings, erasures, checkpoint: next } = await auditOf(admin, kept);
    expect(findings).toEqual([]);
    expect(erasures.map(({ stream }) => stream)).toEqual(expect.arrayContaining(['users', `run/${file.run}`]));
    expect(await auditOf(admin, next)).toMatchObject({ passed: true, erasures: [] });
  });
});

describe("after a superuser's SQL", () => {
  const ATTACKS = ['changed', 'dropped', 'cut', 'deleted', 'rewritten', 'extended', 'erased', 'untouched'];
  const tenants: Record<string, Admin> = {};
  const kept: Record<string, any> = {};
  const runs: Record<string, any> = {};
  let decidedAt: number;
  const stream = (name: string) => `run/${runs[name].id}`;

  beforeAll(async () => {
    for (const name of ['runs', 'leaf', 'root', 'restored', 'late']) tenants[name] = await newTenant();
    const admin = tenants.runs;
    await defineAgent(admin, 'talk', [llmNode()]);
    const chat = (await admin.post('/v1/chats', { agent: 'talk' })).id;
    for (const name of ATTACKS) {
      const isTurn = name === 'erased';
      runs[name] = await runToEnd(admin, isTurn ? 'talk' : 'flow', '100', isTurn ? { chat } : {});
    }
    runs.later = await runToEnd(admin, 'talk', 'And then?', { chat });
    const events: Record<string, any[]> = {};
    for (const name of ATTACKS) events[name] = (await exportOf(admin, runs[name])).runs[0].events;
    const backedUp = await checkpoint(tenants.restored);
    for (const name of ['leaf', 'root', 'restored']) runs[name] = await runToEnd(tenants[name], 'flow', '100');
    for (const [name, tenant] of Object.entries(tenants)) kept[name] = await checkpoint(tenant);
    events.leaf = (await exportOf(tenants.leaf, runs.leaf)).runs[0].events;
    await defineAgent(tenants.late, 'ask', [
      templateNode('Pay'),
      { id: 'ok', type: 'task', assignees: { initiator: true } },
    ]);
    runs.late = await runToEnd(tenants.late, 'ask');
    const [task] = (await tenants.late.get('/v1/tasks')).items;
    await tenants.late.post(`/v1/tasks/${task.id}/complete`, { comment: 'In order' });
    await endOf(tenants.late, runs.late);
    decidedAt = (await eventsOf(tenants.late, runs.late)).find(({ type }) => type === 'TaskCompleted').seq;
    for (const code of ['pay', 'plan'])
      await admin.put(`/v1/documents/${code}`, { title: 'Secret plan', text: 'Text', readers: { roles: ['board'] } });
    runs.unlogged = await runToEnd(admin, 'flow');

    const of = (name: string) => `run = '${runs[name].id}'`;
    const rewrite = (name: string, rows: any[], { tenant } = admin) => rewriteSql(tenant, runs[name].id, rows);
    const unnoted = (name: string) => `DELETE FROM execution.moved_heads WHERE stream = '${stream(name)}';`;
    const remove = (name: string) =>
      `DELETE FROM execution.events WHERE ${of(name)}; DELETE FROM execution.runs WHERE id = '${runs[name].id}';`;
    const richer = (rows: any[]) =>
      rows.map((row) => ({ ...row, payload: row.payload?.replaceAll('100', '900') ?? null }));
    const bare = { actor: null, node: null, step: null, facts: null, digest: null, salt: null, payload: null };
    const plus = (rows: any[], type: string) => [...rows, { ...rows.at(-1), ...bare, seq: rows.length + 1, type }];
    const emptied = events.erased.map((row) => ({ ...row, salt: null, payload: null }));
    const restored = `tenant = '${tenants.restored.tenant}'`;
    const scripts = [
      `UPDATE execution.events SET payload = replace(payload, '100', '900') WHERE ${of('changed')} AND seq = 1`,
      `UPDATE execution.events SET payload = NULL, salt = NULL WHERE ${of('dropped')} AND seq = 1`,
      rewrite('cut', events.cut.slice(0, 3)) + unnoted('cut'),
      remove('deleted'),
      rewrite('rewritten', richer(events.rewritten)) + unnoted('rewritten'),
      // The server itself will sign this one's new head.
      rewrite('extended', plus(richer(events.extended), 'CancelRequested')),
      rewrite('erased', plus(emptied, 'RunErased')),
      unnoted('unlogged'),
      `UPDATE execution.events SET payload = replace(payload, 'In order', 'Forged') WHERE ${of('late')} AND seq = ${decidedAt}`,
      `INSERT INTO platform.events (tenant, stream, seq, format, type, at, hash)
       SELECT '${tenants.late.tenant}', 'many/' || n % 3, n, 1, 'Filled', '2020-01-01', '' FROM generate_series(1, 1234) n`,
      `UPDATE platform.events SET payload = replace(payload, 'board', 'staff')
       WHERE tenant = '${admin.tenant}' AND stream = 'document/pay'`,
      `UPDATE platform.events SET payload = replace(payload, 'admin', 'other')
       WHERE tenant = '${admin.tenant}' AND stream = 'users' AND seq = 1`,
      `${rewrite('leaf', richer(events.leaf), tenants.leaf)} ${unnoted('leaf')}
       UPDATE execution.log_leaves SET hash = (SELECT head_hash FROM execution.runs WHERE id = '${runs.leaf.id}')
       WHERE stream = '${stream('leaf')}'`,
      `UPDATE execution.log_leaves SET nodes = sha256(nodes) || sha256(nodes) || sha256(nodes) || sha256(nodes)
       WHERE tenant = '${tenants.root.tenant}'`,
      `${remove('restored')} DELETE FROM execution.log_leaves WHERE ${restored} AND position >= ${backedUp.size};
       DELETE FROM platform.events WHERE ${restored} AND stream = 'checkpoints' AND seq > 1;
       UPDATE platform.streams s SET (seq, hash) = (SELECT seq, hash FROM platform.events WHERE ${restored} AND stream = s.stream)
       WHERE ${restored} AND stream = 'checkpoints'`,
    ];
    expect(await server.sql(...scripts)).toEqual(scripts.map(() => []));
  });

  it('an audit names each run and what was done to it, and each erasure, and shows an auditor no document', async () => {
    const auditor = await tenants.runs.newUser('aud', ['auditor']);
    const shows = async (user: Client) => (await user.send('GET', '/v1/ledger/events')).text.includes('Secret plan');
    expect([await shows(tenants.runs), await shows(auditor)]).toEqual([true, false]);
    const report = await audit(auditor, kept.runs, '--save', 'next.json');
    const message = expect.stringContaining;
    expect(report.findings).toMatchObject([
      { stream: 'document/pay', code: 'event-changed', seq: 1 },
      { stream: 'users', code: 'event-changed', seq: 1 },
      { stream: stream('changed'), code: 'event-changed', seq: 1, message: message('does not match its digest') },
      { stream: stream('dropped'), code: 'event-changed', seq: 1, message: message('payload is missing') },
      { stream: stream('cut'), code: 'tail-cut', seq: 4 },
      { stream: stream('rewritten'), code: 'chain-rewritten' },
      { stream: stream('extended'), code: 'chain-rewritten' },
      { stream: stream('unlogged'), code: 'not-logged' },
      { stream: stream('deleted'), code: 'stream-deleted' },
    ]);
    expect(report).toMatchObject({ code: 1, withheld: 1, erasures: [{ stream: stream('erased') }] });
    expect(readdirSync(folder)).not.toContain('next.json');
  });

  it('replay names it too, and no export is given', async () => {
    await checkpoint(tenants.runs);
    const reasons = {
      changed: 'does not match its digest',
      dropped: 'payload is missing',
      cut: 'tail was cut off',
      rewritten: 'chain was rewritten',
      extended: 'chain was rewritten',
      unlogged: 'not in the log',
      leaf: 'does not lead to the root',
    };
    for (const [name, reason] of Object.entries(reasons)) {
      const admin = tenants[name] ?? tenants.runs;
      const divergence = { reason: expect.stringContaining(reason) };
      expect(await replayOf(admin, runs[name])).toMatchObject({ outcome: 'tampered', chainIntact: false, divergence });
      expect((await admin.send('GET', `/v1/runs/${runs[name].id}/export`)).body).toMatchObject({ code: 'tampered' });
    }
    expect((await replayOf(tenants.runs, runs.untouched)).verified).toBe(true);
    const { items } = await tenants.runs.get('/v1/exports?agent=flow');
    expect(items.filter((item) => item.export).map(({ run }) => run)).toEqual([runs.untouched.id]);
    expect(items.filter(({ problem }) => problem?.code === 'tampered')).toHaveLength(6);
  });

  it('an erased run, and a turn that was shown it, are erased with their chains intact', async () => {
    const erased = { verified: false, outcome: 'erased', chainIntact: true };
    for (const name of ['erased', 'later']) expect(await replayOf(tenants.runs, runs[name])).toMatchObject(erased);
    expect(verifyExport(await exportOf(tenants.runs, runs.erased))).toMatchObject({ ...erased, passed: true });
    const later = await exportOf(tenants.runs, runs.later);
    expect(verifyExport(later)).toMatchObject({ ...erased, passed: true, erasedTurns: [runs.erased.id] });

    const [{ erasure, ...turn }] = later.turns;
    const { events, inclusion } = (await exportOf(tenants.runs, runs.untouched)).runs[0];
    for (const claim of [{}, { erasure: { events, inclusion } }, { erasure: { ...erasure, inclusion } }])
      expect(verifyExport({ ...later, turns: [{ ...turn, ...claim }] })).toMatchObject({
        outcome: 'tampered',
        fault: { run: turn.run },
      });
  });

  it('a report names the break and shows nothing past it, and steps are given only before it', async () => {
    const path = `/v1/runs/${runs.late.id}`;
    const report = await tenants.late.get(`${path}/report`);
    expect(report).toMatch(new RegExp(`The chain is broken.*Event ${decidedAt} was changed`));
    expect(report).not.toMatch(/Forged|is intact/);
    expect((await tenants.late.send('GET', `${path}/steps`)).body.code).toBe('tampered');
    expect((await tenants.late.get(`${path}/steps?at=${decidedAt - 1}`)).items).toHaveLength(3);
  });

  it('the audit log exports many batches of events that share one time', async () => {
    const rows: any[] = parse(await tenants.late.get('/v1/audit-log/export?format=csv&kind=many'), { columns: true });
    expect([rows.length, new Set(rows.map((row) => row.seq)).size]).toEqual([1234, 1234]);
  });

  it('a changed log is found, and nothing more is signed over changed nodes', async () => {
    const { findings } = await auditOf(tenants.leaf, kept.leaf);
    expect(findings.map(({ code }) => code)).toEqual(['log-damaged', 'log-rewritten']);
    await runToEnd(tenants.root, 'flow');
    expect((await tenants.root.send('POST', '/v1/checkpoints')).body).toMatchObject({
      code: 'tampered',
      detail: expect.stringContaining('no longer gives the root'),
    });
  });

  it('a log that was rolled back is named as shorter, and once it has grown as not extending', async () => {
    expect((await auditOf(tenants.restored, kept.restored)).findings).toMatchObject([{ code: 'log-shorter' }]);
    await runToEnd(tenants.restored, 'flow');
    await checkpoint(tenants.restored);
    expect((await auditOf(tenants.restored, kept.restored)).findings).toMatchObject([{ code: 'log-rewritten' }]);
  });
});

it('keeps a checkpoint in a file, and moves it on across a rotation only through an audit', async () => {
  const admin = await newTenant();
  const read = () => JSON.parse(readFileSync(join(folder, 'mine.json'), 'utf8'));
  expect((await cli(admin, 'checkpoint', 'mine.json')).code).toBe(0);
  const { key } = await admin.post('/v1/signing-keys/rotate');
  const [again, foreign, edited] = await Promise.all([
    cli(admin, 'checkpoint', 'mine.json'),
    cli(await server.newTenant(), 'audit', '--checkpoint', 'mine.json'),
    cli(admin, 'audit', '--checkpoint', saved('edited.json', { ...read(), size: 1 })),
  ]);
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining('mine.json exists') });
  expect(foreign).toMatchObject({ code: 2, stderr: expect.stringContaining('is of the tenant') });
  expect(edited).toMatchObject({ code: 2, stderr: expect.stringContaining('does not match its own signature') });
  const moved = await cli(admin, 'audit', '--checkpoint', 'mine.json', '--save', 'mine.json');
  expect(moved).toMatchObject({ code: 0, stdout: expect.stringContaining('extends the kept checkpoint 1') });
  expect(read()).toMatchObject({ number: 2, key });
});
