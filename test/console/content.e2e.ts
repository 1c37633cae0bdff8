import type { Locator } from '@playwright/test';
import { jsonLines, pdf } from '../support/files.js';
import { page as webPage, WebSite } from '../support/web-site.js';
import { retype } from './designer.js';
import { file } from './files.js';
import { expect, MARKUP, test } from './fixtures.js';
import { finish } from './forms.js';
import { review } from './review.js';

async function enter(field: Locator, ...values: string[]) {
  for (const value of values) {
    await field.fill(value);
    await field.press('Enter');
  }
  await field.blur();
}

test('files are uploaded for their readers, each with its outcome, and are found', async ({ page, admin, open }) => {
  const builder = await admin.newUser('builder', ['builder', 'hr']);
  await open(builder, '/content/documents');
  await expect(page.getByText('No documents yet')).toBeVisible();
  await review(page, 'documents-empty');
  await admin.put('/v1/documents/taken.txt', { title: 'Taken', text: 'Before', readers: 'everyone' });

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['After'], 'taken.txt'));
    return transfer;
  });
  await page.getByRole('main').dispatchEvent('drop', { dataTransfer });
  const dialog = page.getByRole('dialog');
  await dialog
    .locator('input[type=file]')
    .setInputFiles([
      file('leave 100%.md', '# Parental leave\n\nParental leave lasts sixteen weeks.'),
      file('scan.pdf', pdf([[]])),
      file('photo.png', 'x'),
      file('more.jsonl', jsonLines({ code: 'desk', title: 'People desk', text: 'Room 12' }, 'not JSON')),
    ]);
  await dialog.getByRole('button', { name: 'Upload 5 files' }).click();
  await expect(dialog.getByText('Choose who may read this')).toBeVisible();
  await dialog.getByLabel('Certain roles and users').check();
  await enter(dialog.getByLabel('Roles', { exact: true }), 'hr');
  await dialog.getByLabel('Type').fill('policy');
  await review(page, 'upload');
  await dialog.getByRole('button', { name: 'Upload 5 files' }).click();

  const rows = page.getByRole('list', { name: 'Files' }).getByRole('listitem');
  await expect(rows).toContainText([
    /of this name exists/,
    /Added/,
    /no text/,
    /kind of file cannot be read/,
    /Added 1.*skipped 1Line 2/,
  ]);
  await expect(page.getByRole('progressbar', { name: 'leave 100%.md' })).toHaveAttribute('aria-valuenow', '100');
  await expect(page.getByRole('row', { name: 'Parental leave' })).toContainText('Role hr');
  await review(page, 'documents');
  expect((await admin.get('/v1/documents/taken.txt')).text).toBe('Before');
  await page.getByRole('button', { name: 'Replace' }).click();
  await expect(rows.first()).toContainText('Replaced');
  expect(await admin.get('/v1/documents/taken.txt')).toMatchObject({
    text: 'After',
    type: 'policy',
    readers: { roles: ['hr'] },
  });

  await page.getByLabel('Filter by title').pressSequentially('PARENTAL');
  await expect(page).toHaveURL('/content/documents?title=PARENTAL');
  await expect(page.getByRole('table').getByRole('link')).toHaveText(['Parental leave']);
  await page.getByRole('link', { name: 'Search' }).click();
  await enter(page.getByRole('searchbox'), 'sixteen weeks');
  await expect(page.getByRole('article')).toContainText('from words');
  await page.getByRole('link', { name: 'Parental leave' }).click();

  await page.getByRole('link', { name: 'Edit' }).click();
  await page.getByLabel('Everyone').check();
  await page.getByRole('button', { name: 'Save document' }).click();
  await expect(page.getByRole('region', { name: 'About' })).toContainText('Everyone');
  const stored = await admin.get(`/v1/documents/${encodeURIComponent('leave 100%.md')}`);
  expect(stored).toMatchObject({ readers: 'everyone', type: 'policy', origin: { kind: 'file' } });
});

test('a written document stays text, and a save replaces nothing unasked', async ({ page, admin, open, newPage }) => {
  const code = 'a/b%2F?new';
  const address = `/documents/${encodeURIComponent(code)}`;
  await admin.put('/v1/documents/notes', { title: 'Notes', text: 'Mine', readers: 'everyone' });
  await open(admin, '/content/documents?new');
  await page.getByRole('textbox', { name: 'Title' }).fill('Notes');
  await retype(page.getByRole('textbox', { name: 'Text' }), `Body ${MARKUP}`);
  await page.getByLabel('Everyone').check();
  await retype(page.getByRole('textbox', { name: 'Fields' }), JSON.stringify({ owner: MARKUP }));
  await page.getByRole('button', { name: 'Save document' }).click();
  await expect(page.getByText('This code is taken')).toBeVisible();
  await review(page, 'document-form');
  await page.getByRole('textbox', { name: 'Code' }).fill(code);
  await page.getByRole('textbox', { name: 'Title' }).fill(MARKUP);
  await page.getByRole('button', { name: 'Save document' }).click();
  await expect(page.getByRole('heading', { name: MARKUP })).toBeVisible();
  await expect(page.getByRole('region', { name: 'Fields' })).toContainText(MARKUP);
  await review(page, 'document');

  const readersPage = await newPage();
  await open(await admin.newUser('employee'), `/content${address}`, readersPage);
  await expect(readersPage.getByRole('region', { name: 'Text' })).toHaveText(`Body ${MARKUP}`);
  await expect(readersPage.getByRole('main').locator('img, b, button')).toHaveCount(0);

  await page.getByRole('link', { name: 'Edit' }).click();
  await page.getByRole('textbox', { name: 'Title' }).fill('Mine');
  await page.getByRole('link', { name: 'Cancel' }).click();
  await finish(page, 'Cancel');
  await admin.put(`/v1${address}`, { title: 'Theirs', text: '', readers: 'everyone' });
  await page.getByRole('button', { name: 'Save document' }).click();
  await expect(page.getByText('Someone else has changed')).toBeVisible();
  expect((await admin.get(`/v1${address}`)).title).toBe('Theirs');
  await page.getByRole('button', { name: 'Replace their version with mine' }).click();
  await expect(page.getByRole('heading', { name: 'Mine' })).toBeVisible();
  expect((await admin.get(`/v1${address}`)).fields).toEqual({ owner: MARKUP });

  await page.getByRole('button', { name: 'Delete' }).click();
  await page.getByRole('button', { name: 'Delete document' }).click();
  await expect(page.getByRole('table').getByRole('link')).toHaveText(['Notes']);
});

test('a data source is crawled, and shows what became of each page', async ({ page, admin, open }) => {
  const site = await WebSite.start();
  site.serves({ '/': webPage('Home', '/team', '/gone'), '/team': webPage('Team') });
  const release = site.hold('/team');
  await open(admin, '/content/data-sources');
  await page.getByRole('link', { name: 'New data source' }).click();
  await page.getByRole('textbox', { name: 'Title' }).fill('Staff wiki');
  await page.getByLabel('Start address').fill('wiki');
  await page.getByLabel('Everyone').check();
  await page.getByRole('button', { name: 'Save data source' }).click();
  await expect(page.getByText('Must be an http or https address')).toBeVisible();
  await page.getByLabel('Start address').fill(site.url);
  await review(page, 'data-source-form');
  await page.getByRole('button', { name: 'Save data source' }).click();
  const crawl = page.getByRole('region', { name: 'Crawl' });
  await expect(crawl).toContainText('Running');
  release();
  await expect(crawl).toContainText('Completed');
  await expect(page.getByRole('row', { name: '/team' })).toContainText('Stored');
  await review(page, 'data-source');
  await page.getByText('Skipped 1').click();
  await expect(page.getByRole('table').getByRole('link')).toHaveText([`${site.url}/gone`]);

  await page.getByRole('link', { name: 'Edit' }).click();
  await page.getByLabel('Minutes between crawls').fill('1440');
  await page.getByRole('button', { name: 'Save data source' }).click();
  site.serves({});
  await page.getByRole('button', { name: 'Crawl again' }).click();
  await expect(crawl).toContainText('The crawl failed');
  expect(await admin.get('/v1/data-sources/staff-wiki')).toMatchObject({ intervalMinutes: 1440, maxPages: 1000 });
  await page.getByRole('main').getByRole('link', { name: 'Data sources' }).click();
  await expect(page.getByRole('row', { name: 'Staff wiki' })).toContainText('Failed');
  await review(page, 'data-sources');
});

test('a blueprint is imported from Liferay, changed in the form and tried', async ({ page, admin, open }) => {
  const clauses = [{ context: 'query', occur: 'must_not', query: { term: { 'assetTagNames.raw': 'draft' } } }];
  const news = {
    externalReferenceCode: 'NEWS',
    title: 'News',
    configuration: {
      generalConfiguration: { searchableAssetTypes: ['Article'] },
      sortConfiguration: { sorts: [{ modified: 'desc' }] },
    },
    elementInstances: [{ configurationEntry: { queryConfiguration: { queryEntries: [{ clauses }] } } }],
  };
  await open(admin, '/content/blueprints?import');
  const picker = page.getByRole('dialog').locator('input[type=file]');
  await picker.setInputFiles(file('NEWS.json', Buffer.from(JSON.stringify({ ...news, title: 'Café' }), 'latin1')));
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByText('The file NEWS.json is not UTF-8 text')).toBeVisible();
  await page.getByLabel('Code').clear();
  await picker.setInputFiles(file('news.json', `\ufeff${JSON.stringify(news)}`));
  await expect(page.getByLabel('Code')).toHaveValue('NEWS');
  await review(page, 'blueprint-import');
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByText('The import left out or changed some parts')).toBeVisible();

  await page.getByRole('button', { name: 'Add a filter' }).click();
  await page.getByRole('button', { name: 'Add a boost' }).click();
  const [filter, boost] = ['Filter 2', 'Boost 1'].map((name) => page.getByRole('group', { name }));
  await filter.getByLabel('Field').fill('year');
  await filter.getByLabel('Test', { exact: true }).click();
  await page.getByRole('option', { name: 'is within' }).click();
  await boost.getByLabel('Field').fill('level');
  await enter(boost.getByLabel('Values'), '1', '"1"', 'Top');
  await page.getByRole('button', { name: 'Save blueprint' }).click();
  await expect(filter).toContainText('Give at least one bound');
  await filter.getByLabel('At least').fill('2025');
  await review(page, 'blueprint');
  await page.getByRole('button', { name: 'Save blueprint' }).click();
  await page.getByRole('link', { name: 'Try it in search' }).click();
  await expect(page.getByRole('search').getByLabel('Blueprint')).toHaveValue('News');
  expect(await admin.get('/v1/blueprints/NEWS')).toMatchObject({
    types: ['Article'],
    filters: [
      { field: 'tags', noneOf: ['draft'] },
      { field: 'year', range: { gte: 2025 } },
    ],
    boosts: [{ field: 'level', anyOf: [1, '1', 'Top'], weight: 2 }],
  });

  await page.goto('/content/blueprints?new');
  await page.getByRole('textbox', { name: 'Title' }).fill('Current policies');
  await page.getByRole('button', { name: 'Save blueprint' }).click();
  await expect(page).toHaveURL('/content/blueprints/current-policies');

  await open(await admin.newUser('auditor', ['auditor']), '/content/blueprints');
  await expect(page.getByRole('row')).toHaveCount(3);
  await review(page, 'blueprints');
  await page.getByRole('link', { name: 'News' }).click();
  await expect(filter.getByLabel('At least')).toBeDisabled();
  await expect(page.getByRole('button', { name: /Save|Delete|Add/ })).toHaveCount(0);
  await review(page, 'blueprint-read-only');
});
