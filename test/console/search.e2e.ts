import { expect, MARKUP, test } from './fixtures.js';
import { review } from './review.js';

test('a search explains its scores and what it left out, and finds only what the user may read', async ({
  page,
  admin,
  open,
}) => {
  const text = `Parental leave lasts sixteen weeks for each parent, and may be taken in up to three parts. ${MARKUP}`;
  const documents = {
    current: { title: 'Parental leave', text: `# Family\n${text}`, type: 'policy', tags: ['official'] },
    old: { title: 'Parental leave in 2019', text: 'Parental leave lasted twelve weeks, not sixteen.', type: 'archive' },
    weak: { title: 'Holidays', text: 'Ask before you leave.', type: 'policy' },
    hidden: { title: 'Exceptions to parental leave', text, type: 'policy', readers: { roles: ['hr'] } },
    apart: { title: 'Who knows about parental leave', text: 'Ask the people desk.', dataSource: 'contacts' },
  };
  await admin.put('/v1/data-sources/contacts', { title: 'Contacts' });
  for (const [code, document] of Object.entries(documents))
    await admin.put(`/v1/documents/${code}`, { readers: 'everyone', ...document });
  const boosts = [{ field: 'tags', anyOf: ['official'], weight: 2 }];
  await admin.put('/v1/blueprints/policies', { title: 'Policies', types: ['policy'], boosts });
  const employee = await admin.newUser('employee');
  const query = 'parental leave sixteen';
  const [best] = (await employee.post('/v1/search', { query, blueprint: 'policies', explain: true })).items;
  const figure = (value: number) => value.toLocaleString('en-GB', { maximumFractionDigits: 2 });

  await open(employee, '/search?blueprint=policies&minScore=10');
  await expect(page.getByText('Search your documents')).toBeVisible();
  await review(page, 'search-empty');
  await page.getByRole('searchbox').fill(query);
  await page.keyboard.press('Enter');
  const results = page.getByRole('article');
  await expect(results).toContainText([`${figure(best.explanation.words)} from words, times 2 for its tags`]);
  await expect(results).toContainText([MARKUP]);
  await page.getByRole('button', { name: 'Why this score' }).click();
  await expect(results.getByRole('row', { name: 'parent' })).toContainText(
    'twice in the passage and once in its title',
  );
  await expect(results.getByRole('cell', { name: /^[+×]|^\d/ })).toHaveText([
    ...best.explanation.terms.map(({ score }) => `+ ${figure(score)}`),
    '× 2',
    figure(best.score),
  ]);
  const leftOut = page.getByRole('table', { name: 'Left out' });
  await expect(leftOut.getByRole('row', { name: '2019' })).toContainText(
    'Does not pass the blueprint’s filter on type',
  );
  await expect(leftOut.getByRole('row', { name: 'Holidays' })).toContainText('Scores below the minimum of 10');
  await expect(page.getByText('Exceptions')).toHaveCount(0);
  await review(page, 'search');

  await page.getByLabel('Minimum score').fill('0');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL('/search?q=parental+leave+sixteen&blueprint=policies&minScore=0');
  await page.reload();
  await expect(results.getByRole('link')).toHaveText(['Parental leave', 'Holidays']);

  await page.goto('/search?q=parental+leave');
  await page.getByPlaceholder('None: search the library').click();
  await page.getByRole('option', { name: 'contacts' }).click();
  await expect(results.getByRole('link')).toHaveText(['Who knows about parental leave']);
  await page.goto('/search?q=leave&blueprint=gone');
  await expect(page.getByRole('alert')).toContainText('"gone"');
});
