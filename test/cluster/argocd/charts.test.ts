// Rules for charts that rest on Argo CD's source, since its hydrator and its later versions do not run here.
import { afterEach, expect, test, vi } from 'vitest';
import { argoCdPath } from '../../../scripts/cluster/argocd.ts';
import { toolPath } from '../../../scripts/cluster/kube-tools.ts';
import { at, effects, forecast, root, URL, web } from '../../support/argocd-forecast.ts';
import { settings } from '../../support/argocd.ts';

afterEach(() => vi.unstubAllEnvs());

const CHART = { 'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n', 'values.yaml': 'a: b\n' };
const TEMPLATE = {
  'chart/templates/maps.yaml': `${JSON.stringify(settings('plain'))}
{{ if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}
---
${JSON.stringify(settings('asks'))}
{{ end }}`,
};
const checking = (live: object[], path = toolPath()) => {
  vi.stubEnv('PATH', path);
  return forecast(live, TEMPLATE, CHART);
};
const installed = (version: string) => ({
  ...settings('argocd-cm'),
  metadata: { name: 'argocd-cm', namespace: 'argocd', labels: { 'app.kubernetes.io/version': version } },
});

test("the hydrator renders without the cluster's APIs", async () => {
  const sourceHydrator = { drySource: at('chart').source, syncSource: { targetBranch: 'live', path: 'web' } };
  expect(effects(await checking([web(at('chart'))]))).toEqual(['create asks', 'create plain']);
  expect(effects(await checking([web({ source: undefined, sourceHydrator })]))).toEqual(['create plain']);
});

test("a Helm of another major version than Argo CD's is named, whatever helm.version says", async () => {
  const doubts = async (version: string) => {
    const { unchecked } = await checking(
      [web(at('chart', { helm: { version: 'v3' } })), installed(version)],
      argoCdPath(),
    );
    return unchecked.map(({ message }) => message);
  };
  expect(await doubts('v3.4.3')).toEqual([]);
  expect(await doubts('v3.5.1')).toEqual([
    'Argo CD 3.5 renders charts with Helm 4, and the one on the PATH is Helm 3.',
  ]);
});

const VALUES = { repoURL: URL, ref: 'values' };
const using = (...valueFiles: string[]) => ({
  repoURL: URL,
  path: 'chart',
  helm: { valueFiles, ignoreMissingValueFiles: true },
});

test.each([
  ['v3.4.3', [{ ...using(), helm: { version: 'v4' } }], 'helm.version v4'],
  ['v3.5.1', [{ ...using(), helm: { version: 'v4' } }], undefined],
  ['v3.5.1', [{ ...using(), helm: { version: 'v2' } }], 'helm.version v2'],
  ['v3.5.1', [using('$value/values.yaml'), VALUES], 'no source has that ref'],
  [
    'v3.5.1',
    [using('$values/values.yaml', '$more/values.yaml'), VALUES, { ...VALUES, ref: 'more', targetRevision: 'main' }],
    'two revisions',
  ],
])('Argo CD %s with the sources %j refuses: %s', async (version, sources, refusal) => {
  vi.stubEnv('PATH', toolPath());
  const [old, next] = [web(at('chart')), web({ source: undefined, sources })];
  const { objects } = await forecast(
    [root, old, installed(version)],
    { 'root/web.json': next },
    { ...CHART, ...TEMPLATE, 'root/web.json': old },
  );
  const reasons = objects
    .filter(({ outcome }) => outcome === 'invalid' || outcome === 'unknown')
    .map(({ reason }) => reason);
  expect(reasons).toEqual(refusal ? [expect.stringContaining(refusal)] : []);
});
