import type { Locator } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { liveMap, mapRef, WHOLE } from '../support/mirrored.ts';
import { HOT_FIX, IMAGE, liveObjects, web } from '../support/storefront.ts';
import { configMap, containerPatch, stream, webApp } from '../support/web-app.ts';
import { ADMIN_TOKEN, useWorker } from '../support/worker.ts';
import { lineAt, photograph, textOf, useChromium } from './chromium.ts';

const worker = useWorker();
const openTab = useChromium(worker);

const APP = '/clusters/prod/apis/apps/v1/namespaces/default/deployments/web';
const APP_PAGE = '#/clusters/prod/objects/apps/Deployment/default/web';
const mapPage = (cluster: string, name: string) => `#/clusters/${cluster}/objects/core/ConfigMap/default/${name}`;
const longText = (first: string, second: string) =>
  Array.from({ length: 60 }, (_, at) => (at === 2 ? first : at === 55 ? second : `route ${at}`)).join('\n');
const VARIABLES = ['Z', 'A', 'M'].map((name) => ({ name, value: '1' }));

async function succeeds(request: Promise<{ status: number; text: string }>) {
  const { status, text } = await request;
  expect(status, text).toBeLessThan(300);
}

beforeAll(async () => {
  const app: any = webApp();
  Object.assign(app.spec.template.spec.containers[0], { env: VARIABLES, resources: undefined });
  await succeeds(worker.apply(APP, 'fieldgate', JSON.stringify(app)));
  const body = containerPatch({ image: HOT_FIX, env: [{ name: 'DEBUG', value: 'true' }] });
  const headers = { 'content-type': 'application/strategic-merge-patch+json' };
  await succeeds(worker.request('PATCH', `${APP}?fieldManager=kubectl-set`, { body, headers }));

  const texts = liveMap('texts', { hosts: '::1 localhost\n::2\tother\n', pair: 'a\tb' });
  const many = Array.from({ length: 150 }, (_, index) => liveMap(`many-${index}`));
  const routes = liveMap('routes', { table: longText('slow', 'late') });
  await succeeds(worker.sync('shop', [...liveObjects(), texts, routes, ...many], WHOLE));
  const edited = { version: 2, owners: { table: 'kubectl-edit' } };
  await succeeds(worker.sync('shop', [liveMap('routes', { table: longText('swift', 'soon') }, edited)]));
});

async function signedIn(route: string, options = {}) {
  const tab = await openTab(route, options);
  await tab.signIn(ADMIN_TOKEN);
  const press = (name: string) => tab.page.getByRole('button', { name, exact: true }).click();
  return { ...tab, press };
}

test('what if keeps its text, options and result through a visit and a reload, but not for the next token', async () => {
  const { page, signIn, press } = await signedIn('#/clusters/shop/what-if');
  await page.getByLabel('Manifests').fill(web('nginx:1.28.0'));
  await page.getByLabel('Deployer').selectOption({ label: 'Server-side apply' });
  await page.getByLabel('Field manager').fill('ci');
  await press('Check');
  const isKept = async () => {
    await textOf(page.locator('h2').first()).toBe('Blocked: 1 conflict');
    const values = ['Manifests', 'Deployer', 'Field manager'].map((label) => page.getByLabel(label).inputValue());
    expect(await Promise.all(values)).toEqual([web('nginx:1.28.0'), 'ssa', 'ci']);
  };
  await page.getByRole('link', { name: 'Deployment storefront/web' }).click();
  await textOf(page.locator('h1')).toBe('Deployment storefront/web');
  await page.goBack();
  await isKept();
  await page.reload();
  await isKept();
  await press('Sign out');
  await signIn(ADMIN_TOKEN);
  expect(await page.getByLabel('Manifests').inputValue()).toBe('');
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain('storefront');
});

test("an object's YAML is copied without its owners, and a change starts from the deployer's fields", async () => {
  const { page, press } = await signedIn(APP_PAGE, { permissions: ['clipboard-read', 'clipboard-write'] });
  await press('Copy YAML');
  await textOf(page.locator('.actions [role=status]')).toBe('Copied.');
  const copied = parse(await page.evaluate(() => navigator.clipboard.readText()));
  expect(copied.spec.template.spec.containers[0].image).toBe(HOT_FIX);
  const selected = await page.locator('.yaml').evaluate((yaml) => {
    getSelection()!.selectAllChildren(yaml);
    return getSelection()!.toString();
  });
  expect(parse(selected)).toEqual(copied);

  await press('Try a change');
  const manifest = parse(await page.getByLabel('Manifests').inputValue());
  expect(manifest.spec.template.spec.containers).toMatchObject([{ image: 'nginx:1.25', env: VARIABLES }]);
  expect([manifest.spec.revisionHistoryLimit, manifest.status]).toEqual([undefined, undefined]);
  await press('Check');
  await textOf(page.locator('h2')).toBe('Blocked: 1 conflict');
});

test('a result is about the text as it stands, puts blockers first, and gives reasons, links and lines', async () => {
  const { page, press } = await signedIn('#/clusters/prod/what-if');
  await page.getByLabel('Manifests').fill(stream(configMap('new')));
  await page.getByLabel('Field manager').fill(' ci ');
  await press('Check');
  await textOf(page.locator('h2')).toMatch(/^Passed/);
  await textOf(page.locator('article .quiet')).toMatch(/, as ci$/);
  await page.getByLabel('Deployer').selectOption({ label: 'Flux' });
  expect(await page.getByLabel('Field manager').inputValue()).toBe('');
  await textOf(page.locator('main > section')).toMatch(/^The text or the options have changed/);

  const annotations = { 'kustomize.toolkit.fluxcd.io/ssa': 'Ignore' };
  const skipped = { ...configMap('aside'), metadata: { name: 'aside', annotations } };
  await page.getByLabel('Manifests').fill(stream(configMap('new'), skipped, webApp({ spec: { replicas: -1 } })));
  await press('Check');
  await textOf(page.locator('h3').first()).toBe('Deployment default/web: invalid');
  await textOf(page.locator('h3 a')).toBe('Deployment default/web');
  await textOf(page.locator('article', { hasText: 'aside' })).toMatch(/skipped\s+Not checked: .*ssa/);
  await press('line 6');
  const selection = await page
    .getByLabel('Manifests')
    .evaluate(({ value, selectionStart, selectionEnd }: HTMLTextAreaElement) =>
      value.slice(selectionStart, selectionEnd),
    );
  expect(JSON.parse(selection).kind).toBe('Deployment');
  await page.keyboard.type('#');
  expect(await page.locator('h2').count()).toBe(0);
});

test('a deleted object shows its baseline and blames nobody, and stays drift when it is made again by hand', async () => {
  await succeeds(worker.sync('losses', [liveMap('gone', { mode: 'strict' })], WHOLE));
  await succeeds(
    worker.sync('losses', [], { deleted: [{ ...mapRef('gone'), uid: 'uid-gone', resourceVersion: '2' }] }),
  );
  const { page } = await signedIn(mapPage('losses', 'gone'));
  await textOf(page.locator('main')).toMatch(
    /Deleted from the cluster[^]*Who deleted it is not recorded[^]*mode: strict/,
  );

  const byHand = { uid: 'second', version: 3, createdAt: '2026-02-01T00:00:00Z', owners: { mode: 'kubectl-create' } };
  await succeeds(worker.sync('losses', [liveMap('gone', { mode: 'strict' }, byHand)]));
  await page.reload();
  await textOf(page.locator('.findings')).toContain('Deleted, and made again by hand');
  expect(await worker.client('losses').acknowledge(mapRef('gone'))).toBe(true);
  await page.reload();
  await textOf(lineAt(page, '.data.mode')).toContain('kubectl-create');
  expect(await page.locator('.findings li').count()).toBe(0);
});

test('stored text is shown as it is', async () => {
  const { page } = await signedIn(mapPage('shop', 'texts'));
  await textOf(page.locator('.yaml')).toMatch(/ ::1 localhost\n[^]* ::2\tother\n[^]*pair: "a\tb"/);
});

test("a cluster's age is that of its oldest data, and keeps running", async () => {
  const listed = (group: string, kind: string, ageSeconds: number) => ({
    listings: [{ group, kind, namespace: '', state: 'listed', ageSeconds }],
  });
  await succeeds(worker.sync('uneven', [], listed('apps', 'Deployment', 3 * 86_400)));
  await succeeds(worker.sync('uneven', [liveMap('fresh')], listed('', 'ConfigMap', 0)));
  const { page, signIn } = await openTab();
  await page.clock.install();
  await signIn(ADMIN_TOKEN);
  await textOf(page.getByRole('row', { name: 'uneven' })).toContain('stale: synced 3 days ago');
  await textOf(page.getByRole('row', { name: 'shop' })).toMatch(/mirror\s+synced/);
  await page.clock.fastForward(2 * 86_400_000);
  await textOf(page.getByRole('row', { name: 'shop' })).toContain('stale: synced 2 days ago');
});

test('drift says what is unknown, marks an added variable, and shows long values as a diff', async () => {
  const { page } = await signedIn('#/clusters/shop/objects/apps/Deployment/storefront/web');
  await textOf(page.locator('.findings li', { hasText: IMAGE })).toMatch(/^Set in the cluster[^]*expected\s+unknown/);
  await page.goto(`${worker.url}/ui${APP_PAGE}`);
  await textOf(page.locator('.line', { hasText: 'DEBUG' })).toContain('drift: added by hand');
  await page.goto(`${worker.url}/ui${mapPage('shop', 'routes')}`);
  await textOf(page.locator('.findings .diff')).toMatch(/- +slow\n\+ +swift\n[^]*- +late\n\+ +soon/);
  await photograph(page, 'long-drift');
});

/** The words that a line break splits, unless they are wider than the screen allows. */
const brokenWords = (root: Locator) =>
  root.evaluate((element) => {
    const broken: string[] = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      for (const { 0: word, index } of walker.currentNode.textContent!.matchAll(/(?<!\S)\w{2,25}(?!\S)/g)) {
        const range = new Range();
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + word.length);
        if (range.getClientRects().length > 1) broken.push(word);
      }
    }
    return broken;
  });

test('on a phone no word breaks, nothing is off the screen, and drift is on the first one', async () => {
  const { page } = await signedIn('', { viewport: { width: 390, height: 844 } });
  const screens = { '#/': 'compared', '#/clusters/shop': 'many-1', [APP_PAGE]: 'Timeline' };
  for (const [index, [route, text]] of Object.entries(screens).entries()) {
    await page.goto(`${worker.url}/ui${route}`);
    await textOf(page.locator('main')).toContain(text);
    await photograph(page, `phone-${index}`);
    expect(await brokenWords(page.locator('body'))).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  }
  expect((await page.locator('.findings li').first().boundingBox())!.y).toBeLessThan(500);
});

test('the way back from an object finds the search, the rows and the scroll', async () => {
  const { page } = await signedIn('#/clusters/shop');
  await page.getByLabel('Search').fill('many');
  await page.getByRole('button', { name: 'Show more' }).click();
  const link = page.locator('tbody a').nth(130);
  for (const goBack of [() => page.goBack(), () => page.getByRole('link', { name: 'shop' }).click()]) {
    await link.scrollIntoViewIfNeeded();
    const scroll = await page.evaluate(() => scrollY);
    await link.click();
    await textOf(page.locator('h1')).toMatch(/^ConfigMap/);
    await goBack();
    await textOf(page.getByRole('status')).toBe('150 objects');
    expect([await page.locator('tbody a').count(), await page.evaluate(() => scrollY)]).toEqual([150, scroll]);
    expect(scroll).toBeGreaterThan(1000);
  }
});

test('a wrong token never looks signed in, a late refusal spares a good one, and an error can be tried again', async () => {
  const { page, signIn } = await openTab('#/clusters/prod/what-if');
  await signIn('not-the-token');
  await textOf(page.getByRole('alert')).toMatch(/token/i);
  expect(await page.getByRole('button', { name: 'Sign out' }).count()).toBe(0);

  const made = await worker.request('POST', '/tokens', { body: { name: 'brief', abilities: ['read'] } });
  await signIn(made.body.token);
  await textOf(page.locator('h1')).toBe('What if');
  const held = new Promise<any>((resolve) => void page.route('**/inventory*', resolve, { times: 1 }));
  await page.getByRole('link', { name: 'prod' }).click();
  const late = await held;
  await page.getByRole('button', { name: 'Sign out' }).click();
  await signIn(ADMIN_TOKEN);
  await textOf(page.locator('h1')).toBe('prod');
  await Promise.all([
    page.waitForEvent('requestfinished'),
    late.fulfill({ status: 401, json: { message: 'revoked' } }),
  ]);

  await page.route('**/ownership*', (route) => route.abort(), { times: 1 });
  await page.getByRole('link', { name: 'web' }).click();
  await textOf(page.getByRole('alert')).toBe('The Worker cannot be reached.');
  await page.getByRole('button', { name: 'Try again' }).click();
  await textOf(page.locator('h1')).toBe('Deployment default/web');
});
