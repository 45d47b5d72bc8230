import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../support/cli.ts';
import { writeFiles } from '../../support/origin.ts';
import { startRegistry } from '../../support/registry.ts';
import { serveFiles } from '../../support/renderers.ts';
import { configMap } from '../../support/repository.ts';
import { chartFile, HELM_VERSIONS, HelmRelease, useKube } from './release.ts';

const kube = useKube();

const VERSIONS = ['1.0.0', '1.1.0', '2.0.0'];
const needs = (repository: string, version: string) => ({
  'chart/Chart.yaml': chartFile(
    'shop',
    '1.0.0',
    `dependencies: [{name: db, version: "${version}", repository: "${repository}"}]`,
  ),
});
const values = ({ objects }: { objects: { changes: { to?: unknown }[] }[] }) =>
  objects.flatMap(({ changes }) => changes.map(({ to }) => to));

/** The chart `db` in each version, packaged. */
async function packages(release: HelmRelease) {
  const folder = scratchFolder();
  for (const version of VERSIONS) {
    const template = configMap('db', '{{ .Chart.Version }}-{{ .Values.size }}');
    writeFiles(join(folder, 'db'), {
      'Chart.yaml': chartFile('db', version),
      'values.yaml': 'size: s\n',
      'templates/db.yaml': template,
    });
    await release.helm('package', join(folder, 'db'), '-d', folder);
  }
  return { folder, archives: VERSIONS.map((version) => `db-${version}.tgz`) };
}

async function chartRepository(release: HelmRelease) {
  const { folder, archives } = await packages(release);
  await release.helm('repo', 'index', folder);
  const files = ['index.yaml', ...archives].map((name) => [`/charts/${name}`, readFileSync(join(folder, name))]);
  const { url, requests } = await serveFiles(Object.fromEntries(files));
  return { url: `${url}/charts`, requests, downloads: () => requests.filter((path) => path.endsWith('.tgz')) };
}

async function registry(release: HelmRelease) {
  const { folder, archives } = await packages(release);
  const { address, downloads } = await startRegistry();
  for (const name of archives)
    await release.helm('push', '--plain-http', join(folder, name), `oci://${address}/charts`);
  return { url: `oci://${address}/charts`, downloads };
}

const LOGIN = { user: 'ci', password: 'open-sesame' };
const BASIC = Buffer.from(`${LOGIN.user}:${LOGIN.password}`).toString('base64');

/** The same source under another address, which asks for a login. */
async function behindLogin(url: string) {
  const { host } = new URL(url);
  const server = createServer((asked, reply) => {
    const { method, headers } = asked;
    if (headers.authorization !== `Basic ${BASIC}`)
      reply.writeHead(401, { 'www-authenticate': 'Basic realm="charts"' }).end();
    else
      asked.pipe(
        request(`http://${host}${asked.url}`, { method, headers }, (answer) =>
          answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
        ),
      );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return url.replace(host, `127.0.0.1:${(server.address() as AddressInfo).port}`);
}

describe.each(HELM_VERSIONS)('Helm %i', (version) => {
  const fresh = () => new HelmRelease(kube(), version);

  test.each([
    ['a chart repository', chartRepository, (url: string) => ['db', '--repo', url]],
    ['a registry', registry, (url: string) => [`${url}/db`, '--plain-http']],
  ])('a target names a chart in %s, which is cached', async (_, serve, chartAt) => {
    const release = fresh();
    const { url, downloads } = await serve(release);
    const target = (wanted: string) => ({
      '.fieldgate.yaml': release.target(
        `chart: {repository: "${url}", name: db, version: "${wanted}"}, helm: {values: [db.yaml]}`,
      ),
    });
    release.chart = [...chartAt(url), '--values=db.yaml'];
    await release.install({ ...target('1.0.0'), 'db.yaml': 'size: m\n' }, '--version=1.0.0');
    expect((await release.forecast({ 'README.md': 'Hello' })).objects).toEqual([]);
    expect(values(await release.forecast({ 'db.yaml': 'size: l\n' }))).toEqual(['1.0.0-l']);
    const fetched = downloads().length;
    expect(fetched).toBeGreaterThan(0);
    expect(values(await release.forecast())).toEqual(['1.0.0-l']);
    expect(downloads()).toHaveLength(fetched);
    expect((await release.forecast(target('3.0.0'))).objects).toMatchObject([{ outcome: 'invalid' }]);
    expect(values(await release.agrees(target('^1.0.0'), '--version=^1.0.0'))).toEqual(['1.1.0-l']);
  });

  test.each([
    ['a chart repository', chartRepository, (url: string) => ['repo', 'add', 'team', url]],
    ['a registry', registry, (url: string) => ['registry', 'login', '--plain-http', new URL(url).host]],
  ])("%s that asks for a login is read with the runner's own", async (_, serve, logIn) => {
    const release = fresh();
    const url = await behindLogin((await serve(release)).url);
    await release.prepare(needs(url, '1.0.0'));
    expect((await release.forecast(needs(url, '1.1.0'))).objects).toMatchObject([{ outcome: 'unknown' }]);
    const login = [`--username=${LOGIN.user}`, `--password=${LOGIN.password}`];
    expect(await release.helm(...logIn(url), ...login)).toMatchObject({ status: 0 });
    const { objects, text } = await release.forecast();
    expect(objects).toMatchObject([{ outcome: 'create', name: 'db' }]);
    expect(text).toContain('1.1.0-s');
    expect(text).not.toMatch(RegExp(`${LOGIN.password}|${BASIC}`));
  });

  test('a dependency is fetched from where the base commit has one, and from nowhere new', async () => {
    const release = fresh();
    const [known, other] = [await chartRepository(release), await serveFiles({})];
    await release.prepare(needs(known.url, '1.0.0'));
    const [created] = (await release.forecast(needs(known.url, '>=1.0.0'))).objects;
    expect(created).toMatchObject({ outcome: 'create', name: 'db' });
    expect(JSON.stringify(created!.changes)).toContain('2.0.0-s');
    expect((await release.forecast(needs(other.url, '1.0.0'))).objects).toMatchObject([
      { outcome: 'unknown', reason: expect.stringContaining(`remote-sources: [${other.url}/]`) },
    ]);
    expect(other.requests).toEqual([]);
  });

  test('Kustomize inflates helmCharts, and a change to their values is seen', async () => {
    const release = fresh();
    const { url } = await chartRepository(release);
    const charts = (more = '') => ({
      'app/kustomization.yaml': `helmCharts: [{name: db, repo: "${url}", version: 1.1.0, valuesFile: db.yaml}, {name: web${more}}]`,
    });
    await release.prepare({
      '.fieldgate.yaml': `targets: [{paths: [app], deployer: kubectl, namespace: ${release.namespace}}]`,
      ...charts(),
      'app/db.yaml': 'size: m\n',
      'app/charts/web/Chart.yaml': chartFile('web'),
      'app/charts/web/values.yaml': 'size: s\n',
      'app/charts/web/templates/web.yaml': configMap('web', '{{ .Values.size }}'),
    });
    await release.given(`${configMap('db', '1.1.0-m')}---\n${configMap('web', 's')}`);
    expect(values(await release.forecast({ 'app/charts/web/values.yaml': 'size: xl\n' }))).toEqual(['xl']);
    expect(
      values(await release.forecast({ 'app/charts/web/values.yaml': 'size: s\n', 'app/db.yaml': 'size: l\n' })),
    ).toEqual(['1.1.0-l']);
    expect((await release.forecast(charts(', releaseName: --dry-run=server'))).objects).toMatchObject([
      { outcome: 'invalid', reason: expect.stringContaining('not allowed') },
    ]);
  });
});

test('a release that cannot be rendered hides no other', async () => {
  const release = new HelmRelease(kube(), 4);
  const { url } = await serveFiles({});
  const chart = (name: string, template: string, more = '') => ({
    [`charts/${name}/Chart.yaml`]: chartFile(name, '1.0.0', more),
    [`charts/${name}/templates/all.yaml`]: template,
  });
  await release.prepare({
    '.fieldgate.yaml': `remote-sources: [${url}]\ntargets: [{paths: [charts], deployer: helm, namespace: ${release.namespace}}]`,
  });
  const { objects } = await release.forecast({
    ...chart('broken', '{{ nonsense }}'),
    ...chart('far', configMap('far'), `dependencies: [{name: db, version: 1.0.0, repository: "${url}"}]`),
    ...chart('good', configMap('good')),
  });
  expect(objects.map(({ name, outcome }) => `${name} ${outcome}`).sort()).toEqual([
    'broken invalid',
    'far unknown',
    'good create',
  ]);
});
