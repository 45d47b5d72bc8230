import { beforeAll, expect, test } from 'vitest';
import { objectUrl } from '../../shared/release/report/object-url.ts';
import { app, readsKey } from '../support/consequences.ts';
import { HOT_FIX, IMAGE, liveObjects, web } from '../support/storefront.ts';
import { configMap } from '../support/web-app.ts';
import { ADMIN_TOKEN, useWorker } from '../support/worker.ts';
import { lineAt, photograph, textOf, useChromium } from './chromium.ts';

const worker = useWorker();
const openTab = useChromium(worker);

const WEB = '/clusters/prod/apis/apps/v1/namespaces/storefront/deployments/web';
const WEB_PAGE = new URL(
  objectUrl('http://host', 'prod', { group: 'apps', kind: 'Deployment', namespace: 'storefront', name: 'web' }),
).hash;
const HOSTILE = `<img src=x onerror="document.title='owned'">"'&?#%\u202e`;
const SHOWN = HOSTILE.replace('\u202e', '\\u202e');

beforeAll(async () => {
  const patch = (path: string, manager: string, body: object) =>
    worker.request('PATCH', `${path}?fieldManager=${manager}`, {
      body,
      headers: { 'content-type': 'application/strategic-merge-patch+json' },
    });
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' } };
  const owned = {
    manager: HOSTILE,
    operation: 'Apply',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:data': { [`f:${HOSTILE}`]: {} } },
  };
  const hostile = {
    ...configMap(HOSTILE, { [HOSTILE]: HOSTILE }),
    metadata: { name: HOSTILE, namespace: 'default', managedFields: [owned] },
  };
  const answers = [
    await worker.apply('/clusters/prod/api/v1/namespaces/storefront', 'ci', {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'storefront' },
    }),
    await worker.apply(WEB, 'fieldgate', web().split('---')[0]),
    await worker.apply(WEB, 'platform', {
      ...deployment,
      metadata: { name: 'web', labels: { tier: 'front' } },
      spec: { selector: { matchLabels: { app: 'web' } } },
    }),
    await patch(WEB, 'kubectl-set', {
      spec: { template: { spec: { containers: [{ name: 'web', image: HOT_FIX }] } } },
    }),
    await patch(`${WEB}/scale`, 'autoscaler', { spec: { replicas: 7 } }),
    await worker.apply('/clusters/prod/api/v1/namespaces/storefront/secrets/keys', 'ci', {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'keys' },
      stringData: { key: 'open-sesame' },
    }),
    await worker.sync(
      'staging',
      [...liveObjects(), hostile, ...Array.from({ length: 230 }, (_, index) => configMap(`settings-${index}`))],
      { completeAgeSeconds: 0 },
    ),
    await worker.sync('forgotten', liveObjects(), { completeAgeSeconds: 3 * 86_400 }),
  ];
  expect(answers.filter(({ status }) => status >= 300).map(({ text }) => text)).toEqual([]);
});

async function signedIn(route: string, options = {}) {
  const tab = await openTab(route, options);
  await tab.signIn(ADMIN_TOKEN);
  return tab;
}

test('a link to an object leads through sign-in, and the token enters no URL', async () => {
  const { page, requests, signIn } = await openTab(WEB_PAGE);
  await signIn('not-the-token');
  await textOf(page.getByRole('alert')).toMatch(/token/i);
  await signIn(ADMIN_TOKEN);
  await textOf(page.locator('h1')).toBe('Deployment storefront/web');
  expect([page.url(), ...requests.map(({ url }) => url)].join()).not.toMatch(
    new RegExp(`${ADMIN_TOKEN}|not-the-token`),
  );

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.reload();
  await textOf(page.locator('h1')).toBe('Sign in');
});

test('clusters show their sync age, coverage and drift', async () => {
  const { page } = await signedIn('');
  await textOf(page.getByRole('row', { name: 'prod' })).toMatch(/standalone.*whole cluster\s+3\s+1 of \d compared/);
  await textOf(page.getByRole('row', { name: 'staging' })).toMatch(
    /mirror\s+synced \d+ (second|minute)s? ago\s+whole cluster\s+235/,
  );
  await textOf(page.getByRole('row', { name: 'forgotten' })).toMatch(/stale: synced 3 days ago/);
  await photograph(page, 'clusters');
});

test('objects are searched and opened by keyboard', async () => {
  const { page } = await signedIn('#/clusters/staging');
  await textOf(page.getByRole('status')).toBe('235 objects');
  await photograph(page, 'objects');
  expect(await page.locator('tbody a').count()).toBe(100);
  await page.getByRole('button', { name: 'Show more (135 left)' }).press('Enter');
  expect(await page.locator('tbody a').count()).toBe(200);

  await page.getByLabel('Search').focus();
  await page.keyboard.type('DEPLOY que');
  await textOf(page.getByRole('status')).toBe('1 object');
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await textOf(page.locator('h1:focus')).toBe('Deployment storefront/queue');
  await page.goBack();
  await textOf(page.getByRole('status')).toBe('1 object');
});

test('an object names the owners of each field, its drift and how fields moved', async () => {
  const { page } = await signedIn(WEB_PAGE);
  await textOf(lineAt(page, IMAGE)).toMatch(/hotfix.*drift: expected "nginx:1.27.0"\s*kubectl-set/s);
  await textOf(lineAt(page, '.spec.replicas')).toMatch(/replicas: 7.*autoscaler \(scale\)/s);
  await textOf(lineAt(page, '.spec.selector.matchLabels.app')).toMatch(/shared\s*fieldgate\s*platform/);
  await textOf(lineAt(page, '.spec.revisionHistoryLimit')).toMatch(/unowned/);
  await textOf(page.locator('.timeline > li').first()).toMatch(
    /autoscaler \(scale\)\s+changed .spec.replicas, taken from fieldgate/,
  );
  await photograph(page, 'object');

  await page.getByRole('button', { name: 'kubectl-set' }).press('Space');
  expect(await page.locator('.line:not(.dimmed)').allInnerTexts()).toEqual([expect.stringContaining(HOT_FIX)]);
});

test.each(['light', 'dark'] as const)('text stands out from its ground in %s', async (colorScheme) => {
  const { page } = await signedIn(WEB_PAGE, { colorScheme });
  await lineAt(page, IMAGE).waitFor();
  await photograph(page, `object-${colorScheme}`);
  const { ground, lowest } = await page.evaluate(() => {
    for (let index = 0; index < 8; index++)
      document.body.append(Object.assign(document.createElement('span'), { className: `tag manager-${index}` }));
    const luminance = (colour: string) => {
      const [r, g, b] = colour.match(/[\d.]+/g)!.map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r! + 0.7152 * g! + 0.0722 * b!;
    };
    const groundOf = (element: Element): number => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour.endsWith(', 0)') ? groundOf(element.parentElement!) : luminance(colour);
    };
    const contrasts = [...document.body.querySelectorAll('*')].map((element) => {
      const pair = [luminance(getComputedStyle(element).color) + 0.05, groundOf(element) + 0.05];
      return Math.max(...pair) / Math.min(...pair);
    });
    return { ground: groundOf(document.body), lowest: Math.min(...contrasts) };
  });
  expect(ground > 0.5).toBe(colorScheme === 'light');
  // WCAG's level AA.
  expect(lowest).toBeGreaterThanOrEqual(4.5);
});

test('what if: the deployer decides between a conflict and an overwrite, and nothing is written', async () => {
  const before = await worker.request('GET', WEB);
  const { page, requests } = await signedIn('#/clusters/prod/what-if');
  await page.getByLabel('Manifests').fill(web('nginx:1.28.0'));
  await page.getByLabel('Deployer').selectOption('ssa');
  await page.getByLabel('Field manager').fill('fieldgate');
  await page.keyboard.press('Enter');
  await textOf(page.locator('h2')).toBe('Blocked: 2 conflicts');
  await textOf(page.locator('.findings > li', { hasText: IMAGE }).first()).toMatch(
    /kubectl-set.*hotfix.*nginx:1.28.0/s,
  );
  await photograph(page, 'what-if');

  await page.getByLabel('Deployer').selectOption('flux');
  await page.getByRole('button', { name: 'Check' }).click();
  await textOf(page.locator('h2')).toBe('Blocked: 2 overwrites');
  await textOf(page.locator('.diff').first()).toMatch(/^\+ +image: nginx:1.28.0$/m);

  await page.getByLabel('Manifests').fill('kind: [');
  await page.getByRole('button', { name: 'Check' }).click();
  await textOf(page.getByRole('alert')).toMatch(/cannot be read/);
  expect(requests.filter(({ method, url }) => method !== 'GET' && !url.includes('/plan'))).toEqual([]);
  expect((await worker.request('GET', WEB)).text).toBe(before.text);
});

test('what if leads with what breaks', async () => {
  const { page } = await signedIn('#/clusters/prod/what-if');
  await page.getByLabel('Manifests').fill(JSON.stringify(app('till', readsKey('configMap', 'nowhere', 'size'))));
  await page.getByRole('button', { name: 'Check' }).click();
  await textOf(page.locator('h2 + p + ul > li')).toMatch(/^Breaks .* needs ConfigMap default\/nowhere.* Fix: Add it/);
});

test('hostile names, keys, values and managers stay text', async () => {
  const { page } = await signedIn('#/clusters/staging?search=onerror');
  await page.getByRole('link', { name: SHOWN }).click();
  await textOf(page.locator('h1')).toBe(`ConfigMap default/${SHOWN}`);
  await textOf(page.locator('.legend .tag')).toBe(SHOWN);
  await textOf(page.locator('.line', { has: page.locator('.tag') }).first()).toContain('<img src=x onerror=');
  expect(await page.locator('img').count()).toBe(0);

  await page.getByRole('link', { name: 'What if' }).click();
  await page.getByLabel('Manifests').fill(JSON.stringify(configMap('new', { [HOSTILE]: HOSTILE })));
  await page.getByRole('button', { name: 'Check' }).click();
  await textOf(page.locator('.findings')).toContain('<img src=x onerror=');
  expect(await page.locator('img').count()).toBe(0);
});

test('the policy refuses markup made from text', async () => {
  const { page } = await openTab();
  page.removeAllListeners('console');
  await expect(page.evaluate(() => document.body.insertAdjacentHTML('beforeend', '<b>'))).rejects.toThrow(
    'TrustedHTML',
  );
});

test("a token sees only its scope, and nobody sees a Secret's values", async () => {
  const made = await worker.request('POST', '/tokens', {
    body: { name: 'secrets-only', abilities: ['read'], clusters: ['prod'], objects: ['Secret'] },
  });
  const { page, signIn } = await openTab('#/clusters/prod');
  await signIn(made.body.token);
  await textOf(page.getByRole('status')).toBe('1 object');
  await page.getByRole('link', { name: 'keys' }).click();
  await textOf(lineAt(page, '.data.key')).toContain('ci');
  expect(await page.content()).not.toMatch(new RegExp(`open-sesame|${btoa('open-sesame').slice(0, -2)}`));

  const refusals = [];
  for (const route of [WEB_PAGE, `${WEB_PAGE}-that-never-was`]) {
    await page.goto(`${worker.url}/ui${route}`);
    await page.reload();
    refusals.push((await page.getByRole('alert').innerText()).replace('-that-never-was', ''));
  }
  expect(refusals[0]).toBe(refusals[1]);
});
