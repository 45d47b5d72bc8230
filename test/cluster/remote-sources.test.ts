import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openGateway } from '../../action/render/gateway.ts';
import { run, scratchFolder } from '../support/cli.ts';
import { gitHost, listen } from '../support/git-host.ts';
import { app, checkOn, outcomesOf, shop, snapshotOf } from '../support/gitops-shop.ts';
import { Origin, writeFiles } from '../support/origin.ts';
import { useRenderers } from '../support/renderers.ts';
import { configMap } from '../support/repository.ts';
import { core } from '../support/world.ts';

useRenderers();
beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', scratchFolder()));

const chart = (name: string, more = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;
const needs = (repository: string) =>
  chart('web', `dependencies: [{name: db, version: 1.0.0, repository: "${repository}"}]`);

/** A repository with the chart `db`, which answers the first `refusals` requests with 429. */
async function chartRepository(refusals = 0) {
  const cwd = scratchFolder();
  writeFiles(cwd, { 'db/Chart.yaml': chart('db'), 'db/templates/db.yaml': configMap('db') });
  for (const args of [
    ['package', 'db'],
    ['repo', 'index', '.'],
  ])
    await run('helm', args, { cwd, env: { PATH: process.env.PATH } });
  return listen(({ url }, reply) =>
    refusals-- > 0 ? reply.writeHead(429).end() : reply.end(readFileSync(join(cwd, url!))),
  );
}

/** What a change reports that adds an Application with this source. */
async function adding(source: object, live: object[], files = {}) {
  const repository = shop({ 'root/keep.yaml': '' }, { 'root/web.yaml': app('web', source), ...files });
  const { objects } = await checkOn(repository, { prod: snapshotOf([app('root', { path: 'root' }), ...live]) });
  return outcomesOf({ objects: objects.filter(({ kind, outcome }) => kind !== 'Application' || outcome !== 'create') });
}

const registered = (data: Record<string, string>) =>
  core('Secret', 'charts', {
    metadata: { namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'repository' } },
    data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, btoa(value)])),
  });

test('a repository that is registered in Argo CD is trusted, also by its name, but not one that the change registers', async () => {
  const { url, requests } = await chartRepository(1);
  const secret = registered({ url, name: 'team', type: 'helm' });
  const remote = { repoURL: url, chart: 'db', targetRevision: '1.0.0' };
  expect(await adding(remote, [], { 'root/secret.yaml': secret })).toContain('unknown Application web');
  expect(requests).toEqual([]);
  expect(await adding(remote, [secret])).toEqual(['create ConfigMap db']);
  expect(await adding({ path: 'web' }, [secret], { 'web/Chart.yaml': needs('@team') })).toEqual([
    'create ConfigMap db',
  ]);
});

test('what a trusted repository depends on is fetched, and what its neighbour on the host depends on is not', async () => {
  const charts = await chartRepository();
  const bases = await listen(
    gitHost({ base: new Origin({ 'kustomization.yaml': 'resources: [z.yaml]', 'z.yaml': configMap('z') }) }),
  );
  const origin = new Origin({
    'web/Chart.yaml': needs(charts.url),
    'overlay/kustomization.yaml': `resources: ['${bases.url}/team/base.git?ref=main']`,
    'plain/kustomization.yaml': 'resources: []',
  });
  const { url } = await listen(gitHost({ charts: origin, stranger: origin }));
  const live = [app('old', { repoURL: `${url}/team/charts`, path: 'web' })];
  const from = (name: string, path: string, more = {}) =>
    adding({ repoURL: `${url}/team/${name}`, path, ...more }, live);
  const kustomize = { components: [`${bases.url}/team/base.git?ref=main`] };
  for (const refused of [from('stranger', 'web'), from('stranger', 'overlay'), from('charts', 'plain', { kustomize })])
    expect(await refused).toEqual(['unknown Application web']);
  expect([...charts.requests, ...bases.requests]).toEqual([]);
  expect(await from('charts', 'web')).toEqual(['create ConfigMap db']);
  expect(await from('charts', 'overlay')).toEqual(['create ConfigMap z']);
});

test("a remote base is fetched through the runner's proxy, with its login", async () => {
  const git = gitHost({ base: new Origin({ 'kustomization.yaml': 'resources: [z.yaml]', 'z.yaml': configMap('z') }) });
  const proxy = await listen((asked, reply) =>
    asked.headers['proxy-authorization'] === `Basic ${btoa('ci:p@ss')}`
      ? git(asked, reply)
      : reply.writeHead(407).end(),
  );
  const direct = await listen((_, reply) => reply.writeHead(404).end());
  const files = { 'web/kustomization.yaml': `resources: ['${direct.url}/team/base.git?ref=main']` };
  const check = async () => {
    const repository = shop(files, { 'web/kustomization.yaml': `${files['web/kustomization.yaml']}\nnamePrefix: x-` });
    return outcomesOf(await checkOn(repository, { prod: snapshotOf([app('web', { path: 'web' })]) }));
  };
  vi.stubEnv('http_proxy', `http://ci:p%40ss@${proxy.host}`);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, 'other.example');
  expect(await check()).toContain('create ConfigMap x-z');
  vi.stubEnv('no_proxy', 'other.example, 127.0.0.0/8');
  expect(await check()).toEqual(['unknown Application web']);
});

test('the gateway tunnels to a trusted host through the proxy, and to no other', async () => {
  const proxy = await listen((_, reply) => reply.end());
  proxy.server.on('connect', ({ url }, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.once('data', (data) => socket.end(`${data} ${url}`));
  });
  vi.stubEnv('https_proxy', proxy.url);
  const gateway = await openGateway((host) => host === 'git.example');
  onTestFinished(gateway.close);
  const tunnel = (path: string) => once(request(gateway.url, { method: 'CONNECT', path }).end(), 'connect');
  const [, socket] = await tunnel('git.example:443');
  socket.write('hello');
  expect(await text(socket)).toBe('hello git.example:443');
  expect((await tunnel('other.example:443'))[0].statusCode).toBe(403);
});

test('a base that cannot be fetched is named first, also beside a patch that may be for a Secret', async () => {
  const { url } = await listen((_, reply) => reply.writeHead(404).end());
  const patch = '- op: add\n  path: /data/key\n  value: of team/base.git';
  const overlay = (nameSuffix: string) =>
    JSON.stringify({ resources: [`${url}/team/base.git//web?ref=main`], nameSuffix, patches: [{ patch, target: {} }] });
  const repository = shop({ 'web/kustomization.yaml': overlay('a') }, { 'web/kustomization.yaml': overlay('b') });
  const { objects } = await checkOn(repository, { prod: snapshotOf([app('web', { path: 'web' })]) });
  expect(objects[0]?.reason).toMatch(/kustomize failed: failed to run/);
  expect(objects[0]?.reason).toContain(`${url}/team/base.git`);
});
