import fc from 'fast-check';
import type { Client } from './support/client.js';
import { Server, type Admin } from './support/server.js';

let server: Server;
let admin: Admin;

beforeAll(async () => {
  server = await Server.start();
});
beforeEach(async () => {
  admin = await server.newTenant();
});

const store = (code: string, text: string, more = {}, by = admin) =>
  by.put(`/v1/documents/${code}`, { title: 'Page', text, readers: 'everyone', ...more });
const results = async (query: string, more = {}, user: Client = admin) =>
  (await user.post('/v1/search', { query, ...more })).items;
const found = async (query: string, more = {}, user: Client = admin) =>
  (await results(query, more, user)).map((item) => item.document);

describe('the cut-off', () => {
  const HANDBOOK = [
    ['leave', 'Time off', 'Staff at Acme have 25 vacation days a year.', 'How many vacation days do I get?'],
    ['pay', 'Pay', 'The Acme salary band for engineers ends at 95,000.', 'What is the salary band for engineers?'],
    ['travel', 'Expenses', 'Send Acme your receipts within 30 days.', 'What is the deadline for handing in receipts?'],
    ['remote', 'Remote work', 'Acme lets you work from home three days a week.', 'Can I work from home?'],
    ['laptop', 'Equipment', 'Report a lost laptop to the Acme help desk.', 'I lost my laptop on a train, what now?'],
    ['parents', 'Parental leave', 'Acme pays parents for sixteen weeks.', 'How long is parental leave?'],
    ['parking', 'Parking', 'Visitors to Acme need a permit from reception.', 'Where can guests park their cars?'],
    ['sick', 'Sickness', "Acme needs a doctor's note from the fourth day.", 'Do I have to see a doctor?'],
    ['courses', 'Learning', 'Acme pays for courses and conferences.', 'Is there money for conferences?'],
    ['refunds', 'Refunds', 'Customers of Acme can return goods for 14 days.', 'What is the refund policy?'],
  ];

  it.each([1, 2, 3, 10])('answers plain questions, and no others, in a library of %i', async (size) => {
    const pages = HANDBOOK.slice(0, size);
    for (const [code, title, text] of pages) await store(code, text, { title });
    for (const [code, , , question] of pages) expect([question, (await found(question))[0]]).toEqual([question, code]);
    expect(await found('vacation')).toEqual(['leave']);
    expect(await found('Hi, I joined the Lisbon office as a designer: how many vacation days?')).toEqual(['leave']);
    expect(await found('Acme')).toHaveLength(Math.min(size, 5));
    for (const query of ['Who painted the Mona Lisa?', 'Which day is best for sailing to Crete?', 'the', '?', '']) {
      expect([query, await found(query)]).toEqual([query, []]);
    }
  });

  it('keeps a score of exactly five, and nothing below', async () => {
    await store('page', 'zebra', { type: 'page' });
    const [{ score }] = await results('zebra');
    const scoring = async (wanted: number) => {
      const boosts = [{ field: 'type', anyOf: ['page'], weight: wanted / score }];
      await admin.put('/v1/blueprints/b', { title: 'B', boosts });
      return results('zebra', { blueprint: 'b' });
    };
    expect(await scoring(5)).toMatchObject([{ score: 5 }]);
    expect(await scoring(4.9999)).toEqual([]);
  });

  it('keeps a word that stands once in a passage far longer than the others', async () => {
    for (let n = 0; n < 9; n++) await store(`short${n}`, 'Brief.');
    await store('long', `${'Filler words abound. '.repeat(90)}Zebra.`);
    expect(await found('zebra')).toEqual(['long']);
  });

  it('can be lowered', async () => {
    await store('leave', 'Staff have 25 vacation days.');
    const [weak] = await results('Which day is best for sailing to Crete?', { minScore: 0 });
    expect(weak.score).toBeLessThan(5);
  });
});

describe('ranking', () => {
  it('gives at most five by default, best first, and ties by code', async () => {
    for (const code of 'gfedcba') await store(code, code === 'e' ? 'garage garage' : 'garage door');
    expect(await found('garage')).toEqual(['e', 'a', 'b', 'c', 'd']);
    expect(await found('garage', { limit: 7 })).toHaveLength(7);
  });

  it('gives the best passage of a document, once', async () => {
    const filler = 'Other matters are settled elsewhere. '.repeat(100);
    await store('book', `The garage is grey. ${filler}\n\nGarage permits cost nothing.\n\n${filler}`);
    const items = await results('garage permit', { minScore: 0 });
    expect(items).toMatchObject([{ text: expect.stringContaining('Garage permits cost nothing.') }]);
    expect(items[0].text).not.toContain('grey');
  });

  it('counts a title for more than the text, and finds a document by it alone', async () => {
    await store('in-text', 'Garage', { title: 'Rules' });
    await store('in-title', 'Rules', { title: 'Garage' });
    await store('empty', '', { title: 'Canteen' });
    expect([await found('garage'), await found('canteen')]).toEqual([['in-title', 'in-text'], ['empty']]);
  });

  it("uses each tenant's own statistics", async () => {
    await store('a', 'The garage has a door.');
    await store('b', 'The canteen has a door.');
    const before = await results('garage door', { minScore: 0 });
    const other = await server.newTenant();
    for (let n = 0; n < 10; n++) await store(`x${n}`, 'garage', {}, other);
    expect(await results('garage door', { minScore: 0 })).toEqual(before);
    await store('c', 'garage');
    expect(await results('garage door', { minScore: 0 })).not.toContainEqual(before[1]);
  });

  it('works in any script', async () => {
    const pages = [
      ['ja', '社員は毎年二十日の有給休暇を取得できます。', '有給休暇は何日ありますか？'],
      ['zh', '员工出差的住宿费用可以报销。', '住宿费用怎么报销？'],
      ['zh-one', '办公室里不可以养猫。', '猫'],
      ['ko', '주차장은 오전 일곱 시에 엽니다.', '주차장이 어디에 있나요?'],
      ['th', 'พนักงานทำงานที่บ้านได้สัปดาห์ละสามวัน', 'ทำงานที่บ้าน'],
      ['ru', 'Пароль нужно менять каждый год.', 'Как менять ПАРОЛЬ?'],
      ['ar', 'تُدفع الرواتب في نهاية الشهر', 'متى تدفع الرواتب؟'],
      ['hi', 'कर्मचारियों को बीस दिन की छुट्टी मिलती है।', 'छुट्टी'],
      ['de', 'Die Kündigungsfrist beträgt drei Monate.', 'Wie lang ist meine Kundigungsfrist?'],
    ];
    for (const [code, text] of pages) await store(code, text);
    for (const [code, text, query] of pages) expect(await results(query)).toMatchObject([{ document: code, text }]);
  });

  it('finds the question in a long message', async () => {
    await store('leave', 'Staff have 25 vacation days, and unused ones carry over.');
    await store('pay', 'Salaries are paid monthly.');
    const noise = (from: number) => Array.from({ length: 1500 }, (_, n) => `x${from + n}`).join(' ');
    expect(await found(`${noise(0)} Do unused vacation days carry over? ${noise(2000)}`)).toEqual(['leave']);
  });
});

describe('readers', () => {
  it('lose a document with the search after their role is taken, and an admin gains none', async () => {
    const ann = await admin.newUser('ann', ['hr']);
    await store('pay', 'salary bands', { readers: { roles: ['hr'] } });
    expect([await found('salary', {}, ann), await found('salary')]).toEqual([['pay'], []]);
    await admin.put('/v1/users/ann', { name: 'Ann', roles: [] });
    expect(await found('salary', {}, ann)).toEqual([]);
  });

  it('are not crowded out by better documents that they cannot read', async () => {
    for (let n = 0; n < 30; n++) await store(`hidden${n}`, 'salary band, salary band', { readers: { roles: ['hr'] } });
    await store('open', 'Ask your manager which salary band applies to your own position.');
    expect(await found('What is my salary band?')).toEqual(['open']);
  });

  it('find exactly what they may read, whatever the readers and roles', async () => {
    const users = { ann: await admin.newUser('ann'), bob: await admin.newUser('bob') };
    // Roles named like a user, and like the word for all, must not pass for them.
    const roles = fc.subarray(['hr', 'admin', 'everyone', 'ann', `user:${users.ann.id}`]);
    const readers = fc.oneof(
      { weight: 1, arbitrary: fc.constant('everyone' as const) },
      { weight: 5, arbitrary: fc.record({ roles, users: fc.subarray(['ann', 'bob']) }, { requiredKeys: [] }) },
    );
    const library = fc.array(readers, { minLength: 8, maxLength: 8 });
    await fc.assert(
      fc.asyncProperty(library, fc.constantFrom('ann', 'bob'), roles, async (all, code, held) => {
        await admin.put(`/v1/users/${code}`, { name: code, roles: held });
        for (const [n, readers] of all.entries()) await store(`d${n}`, 'garage', { readers });
        const readable = all.flatMap((r, n) =>
          r === 'everyone' || r.users?.includes(code) || r.roles?.some((role) => held.includes(role)) ? [`d${n}`] : [],
        );
        expect(await found('garage', {}, users[code])).toEqual(readable.slice(0, 5));
      }),
      { seed: 5, numRuns: 20 },
    );
  });
});

describe('data sources', () => {
  it('are searched instead of the library, together, and through a blueprint if one is named', async () => {
    await store('library', 'garage');
    for (const code of ['faq', 'shop', 'wiki']) {
      await admin.put(`/v1/data-sources/${code}`, { title: code });
      await store(code, 'garage', { dataSource: code, type: code });
    }
    await admin.put('/v1/blueprints/wiki', { title: 'Wiki', types: ['wiki'] });
    expect(await found('garage')).toEqual(['library']);
    expect(await found('garage', { dataSources: ['faq', 'wiki'] })).toEqual(['faq', 'wiki']);
    expect(await found('garage', { dataSources: ['faq', 'wiki'], blueprint: 'wiki' })).toEqual(['wiki']);
  });

  it.each([{ dataSources: ['gone'] }, { blueprint: 'gone' }])('and blueprints must exist: %j', async (more) => {
    const { body } = await admin.send('POST', '/v1/search', { query: '', ...more });
    expect(body).toMatchObject({ status: 422, detail: expect.stringContaining('"gone"') });
  });
});

describe('blueprints', () => {
  const ODD = `x'); --$1\0\ud800`;
  const through = async (blueprint: object, query = 'garage') => {
    await admin.put('/v1/blueprints/b', { title: 'B', ...blueprint });
    return results(query, { blueprint: 'b' });
  };

  it('filter on type, tags and fields', async () => {
    const on = '2024-03-01T10:00:00Z';
    await store('a', 'garage', { type: 'faq', tags: ['x', 'y'], fields: { n: 9, on, ok: true } });
    await store('b', 'garage', { type: 'page', tags: ['y'], fields: { n: [1, 10], on: '2025-01-15', [ODD]: ODD } });
    await store('c', 'garage', { fields: { n: '9', on: null, ok: false, deep: { n: 9 }, ['__proto__']: 'own' } });
    const cases: [object, string][] = [
      [{ field: 'type', anyOf: ['faq', 'page'] }, 'ab'],
      [{ field: 'tags', anyOf: ['x'] }, 'a'],
      [{ field: 'tags', anyOf: [] }, ''],
      [{ field: 'tags', noneOf: ['x'] }, 'bc'],
      [{ field: 'tags', exists: false }, 'c'],
      [{ field: 'n', anyOf: [9] }, 'a'],
      [{ field: 'n', range: { gt: 9 } }, 'b'],
      [{ field: 'n', range: { gte: 2, lte: 9 } }, 'a'],
      [{ field: 'on', range: { lt: '2025' } }, 'a'],
      [{ field: 'n', notInRange: { gt: 9 } }, 'a'],
      [{ field: 'on', range: { lte: '2024-03-01' } }, 'a'],
      [{ field: 'on', range: { gt: '2024-03-01' } }, 'b'],
      [{ field: 'on', range: { gte: '2024-03-01T12:00:00+02:00' } }, 'ab'],
      [{ field: 'on', notInRange: { gte: '2025-01-01' } }, 'ac'],
      [{ field: 'ok', notInRange: { gte: '2025-01-01' } }, 'b'],
      [{ field: 'type', anyOf: ['faq'], or: [{ field: 'tags', exists: false }] }, 'ac'],
      [{ field: 'on', exists: true }, 'ab'],
      [{ field: 'ok', anyOf: [false] }, 'c'],
      [{ field: 'deep', exists: true }, 'c'],
      [{ field: '__proto__', anyOf: ['own'] }, 'c'],
      [{ field: 'constructor', exists: true }, ''],
      [{ field: ODD, anyOf: [ODD] }, 'b'],
      [{ field: ODD, range: { gte: ODD } }, 'b'],
    ];
    for (const [filter, expected] of cases) {
      const codes = (await through({ filters: [filter] })).map((item) => item.document);
      expect([filter, codes.join('')]).toEqual([filter, expected]);
    }
    expect(await through({ types: ['faq'], filters: [{ field: 'tags', noneOf: ['x'] }] })).toEqual([]);
  });

  it('filter and boost before the five are chosen, and before the cut-off', async () => {
    for (let n = 0; n < 6; n++) await store(`news${n}`, 'garage garage', { type: 'news' });
    await store('rule', 'The garage closes at night.', { type: 'rule' });
    const [plain] = await through({ types: ['rule'] });
    const boost = (weight: number) => ({ boosts: [{ field: 'type', anyOf: ['rule'], weight }] });
    expect((await through(boost(3)))[0]).toMatchObject({ document: 'rule', score: expect.closeTo(plain.score * 3, 3) });
    expect(await through({ types: ['rule'], ...boost(0.1) })).toEqual([]);
    const weak = 'night trains from Vienna, Prague, Zagreb or Venice';
    expect([await through({}, weak), await through(boost(3), weak)]).toMatchObject([[], [{ document: 'rule' }]]);
  });

  it.each([
    [{ filters: [{ field: 'n' }] }, 'exactly one of'],
    [{ filters: [{ field: 'n', range: {} }] }, 'filters[0].range'],
    [{ filters: [{ field: 'n', range: { gt: 1, lt: '5' } }] }, 'all numbers or all text'],
    [{ boosts: [{ field: 'n', anyOf: [1], weight: 0 }] }, 'boosts[0].weight'],
    [{ filters: [{ field: 'n', exists: true, or: [{ field: 'm' }] }] }, 'filters[0].or[0]'],
    [{ title: undefined }, 'title'],
  ])('are refused by name: %j', async (fault, cause) => {
    const { body } = await admin.send('PUT', '/v1/blueprints/b', { title: 'B', ...fault });
    expect(body).toMatchObject({ status: 422, detail: expect.stringContaining(cause) });
  });
});
