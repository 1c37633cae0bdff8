import { readFileSync } from 'node:fs';
import { defineAgent, llmNode } from '../support/runs.js';
import { OidcProvider } from '../support/sign-in.js';
import { typed, WebSite } from '../support/web-site.js';
import { expect, MARKUP, test } from './fixtures.js';
import { repliesInTwoParts } from './two-parts.js';

const source = (name: string) => readFileSync(`examples/web-page/${name}`, 'utf8');

test('the example page signs in from its own origin, once that is listed, and streams an answer', async ({
  page,
  admin,
  model,
  server,
}) => {
  const [provider, site] = await Promise.all([OidcProvider.start(), WebSite.start()]);
  const { tenant } = await admin.get('/v1/session');
  const config = source('config.js').replace('http://127.0.0.1:4100', server.url).replace('acme', tenant.code);
  site.serves(
    {
      '/config.js': typed('text/javascript', config),
      '/page.js': typed('text/javascript', source('page.js')),
      '/sign-in.js': typed('text/javascript', source('sign-in.js')),
    },
    typed('text/html', source('index.html')),
  );
  await provider.steer({
    client: { client_id: 'web-page', token_endpoint_auth_method: 'none', redirect_uris: [`${site.url}/`] },
    accounts: { ann: { name: 'Ann Öz' } },
  });
  await admin.put('/v1/sign-in', {
    issuer: provider.issuer,
    clientId: 'runledger',
    clientSecret: 'for-tests',
    createUsers: true,
  });
  await defineAgent(admin, 'support', [llmNode()]);

  // The provider's own pages ask for a font from the internet.
  await page.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  await page.goto(site.url);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByRole('alert')).toContainText(`does not allow the origin ${site.url}`);

  await admin.put('/v1/origins', { origins: [site.url] });
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.locator('[name=login]').fill('ann');
  await page.locator('[name=password]').fill('any');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Continue' }).click();
  await expect(page.getByText('Signed in as Ann Öz')).toBeVisible();
  await expect(page).toHaveURL(`${site.url}/`);

  const goOn = repliesInTwoParts(model, 'First', { content: ` ${MARKUP}` });
  await page.getByLabel('Agent').selectOption('support');
  await page.getByLabel('Question').fill('Hello?');
  await page.getByRole('button', { name: 'Ask' }).click();
  await expect(page.locator('#answer')).toHaveText('First');
  goOn();
  await expect(page.locator('#answer')).toHaveText(`First ${MARKUP}`);
  await expect(page.getByRole('button', { name: 'Ask' })).toBeEnabled();
  await expect(page.getByRole('alert')).toBeEmpty();
  expect((await admin.get('/v1/runs')).items).toMatchObject([{ agent: 'support', status: 'completed' }]);
});
