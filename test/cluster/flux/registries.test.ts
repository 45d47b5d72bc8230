import { beforeEach, expect, test, vi } from 'vitest';
import { run, scratchFolder } from '../../support/cli.ts';
import { filesOf, fluxObject, kustomization } from '../../support/flux.ts';
import { writeFiles } from '../../support/origin.ts';
import { startRegistry } from '../../support/registry.ts';
import { serveFiles } from '../../support/renderers.ts';
import { core } from '../../support/world.ts';
import { effectsOf, Fleet, useFleets } from './fleet.ts';

useFleets();
beforeEach(() => void vi.stubEnv('XDG_CACHE_HOME', scratchFolder()));

const SOURCE = { kind: 'OCIRepository', name: 'vendor' };
const source = (url: string, ref: any) => ({
  'cluster/source.yaml': fluxObject(SOURCE.kind, SOURCE.name, { url, ref }),
});
const map = (name: string, data = {}) => core('ConfigMap', name, { data });

async function inFolder(files: Record<string, any>, ...commands: string[][]) {
  const cwd = scratchFolder();
  writeFiles(cwd, filesOf(files));
  for (const [program = '', ...args] of commands) {
    expect(await run(program, args, { cwd, env: { PATH: process.env.PATH } })).toMatchObject({ status: 0 });
  }
}

test('a versioned artifact of manifests is pulled, but only from a registry that is trusted', async () => {
  const { address } = await startRegistry();
  const url = `oci://${address}/vendor`;
  const push = (tag: string, files: Record<string, any>) =>
    inFolder(files, ['flux', 'push', 'artifact', `${url}:${tag}`, '--path=.', '--source=test', '--revision=test']);
  await push('v1.0.0', { 'a.yaml': map('web', { level: '1' }), 'b.yaml': map('old') });
  await push('v1.1.0', { 'deep/a.yaml': map('web', { level: '2' }) });
  await push('latest', { 'a.yaml': map('web', { level: '3' }) });
  const child = { 'cluster/vendor.yaml': kustomization('vendor', { path: './', sourceRef: SOURCE }) };
  const fleet = await new Fleet({ ...child, ...source(url, { tag: 'v1.0.0' }) }).deploy();

  for (const ref of [{ tag: 'v1.1.0' }, { semver: '>=1.0.0, <2' }]) {
    expect(effectsOf(await fleet.check(source(url, ref)))).toEqual([
      'update ConfigMap web "2"',
      'delete ConfigMap old',
    ]);
  }
  const reasons = async (files: any) => (await fleet.check(files)).objects.flatMap(({ reason }) => reason ?? []);
  for (const tag of ['latest', 'v9.0.0']) {
    expect(await reasons(source(url, { tag }))).toEqual([expect.stringContaining('list it under "artifacts"')]);
  }
  const other = await serveFiles({});
  const moved = source(`${other.url.replace('http', 'oci')}/vendor`, { tag: 'v1.1.0' });
  expect(await reasons(moved)).toEqual([expect.stringContaining('is not allowed')]);
  expect(other.requests).toEqual([]);
});

test("an OCIRepository's range takes the tags that start with v, and those that its filter leaves", async () => {
  const { address } = await startRegistry();
  for (const version of ['v1.0.0', 'v1.1.0', 'v1.2.0-rc.1', 'v1.3.0-beta.1']) {
    const files = {
      'web/Chart.yaml': `apiVersion: v2\nname: web\nversion: ${version}\nappVersion: ${version}\n`,
      'web/templates/map.yaml': map('web', { version: '{{ .Chart.AppVersion }}' }),
    };
    const push = ['helm', 'push', '--plain-http', `web-${version}.tgz`, `oci://${address}`];
    await inFolder(files, ['helm', 'package', 'web'], push);
  }
  const url = `oci://${address}/web`;
  const release = { 'cluster/web.yaml': fluxObject('HelmRelease', 'web', { chartRef: SOURCE }) };
  const fleet = await new Fleet({ ...release, ...source(url, { tag: 'v1.0.0' }) }).deploy();
  const effects = async (ref: any) => effectsOf(await fleet.check(source(url, ref)));
  expect(await effects({ semver: '1.x' })).toEqual(['update ConfigMap web "v1.1.0"']);
  expect(await effects({ semver: '>= 1.0.0-0' })).toEqual(['update ConfigMap web "v1.3.0-beta.1"']);
  expect(await effects({ semver: '>= 1.0.0-0', semverFilter: '-rc' })).toEqual(['update ConfigMap web "v1.2.0-rc.1"']);
  expect(await effects({ semver: '1.x', semverFilter: '(' })).toEqual(['unknown HelmRelease web']);
});

test("an OCIRepository's tag that reads as a version must be the chart's", async () => {
  const { address } = await startRegistry();
  const files = {
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.1.3\n',
    'web/templates/map.yaml': map('web'),
  };
  const url = `oci://${address}/web`;
  await inFolder(
    files,
    ['helm', 'package', 'web'],
    ['helm', 'push', '--plain-http', 'web-1.1.3.tgz', `oci://${address}`],
    ['flux', 'tag', 'artifact', `${url}:1.1.3`, '--tag=1.1', '--tag=stable'],
  );
  const release = { 'cluster/web.yaml': fluxObject('HelmRelease', 'web', { chartRef: SOURCE }) };
  const fleet = await new Fleet({ ...release, ...source(url, { tag: '1.1.3' }) }).deploy();
  expect(effectsOf(await fleet.check(source(url, { tag: '1.1' })))).toEqual(['invalid HelmRelease web']);
  expect(effectsOf(await fleet.check(source(url, { tag: 'stable' })))).toEqual([]);
});
