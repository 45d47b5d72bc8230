import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../../action/config/parse-config.ts';
import { application } from '../../support/argocd.ts';
import { fieldgate } from '../../support/cli.ts';
import { type Files, Origin } from '../../support/origin.ts';
import { BASE, LIVE_FILE, liveObjects, useMirror, web } from '../../support/storefront.ts';

const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'chart/templates/web.yaml': '{{ if }}',
};
const object = (apiVersion: string, kind: string, spec: object) =>
  JSON.stringify({ apiVersion, kind, metadata: { name: 'shop' }, spec });

async function initIn(files: Files, ...flags: string[]) {
  const { folder } = new Origin(files);
  const result = await fieldgate(['init', ...flags], { cwd: folder });
  return { ...result, folder, read: (path: string) => readFileSync(join(folder, path), 'utf8') };
}

test('writes the example workflows, and a configuration that a check can follow', async () => {
  const { status, folder, read } = await initIn(BASE);
  expect(status).toBe(0);
  for (const name of ['', '-recheck', '-accept', '-verify', '-drift'].map((mode) => `fieldgate${mode}.yml`)) {
    expect(read(`.github/workflows/${name}`)).toBe(readFileSync(`examples/workflows/${name}`, 'utf8'));
  }
  const { stdout } = await fieldgate(['check', '--live', LIVE_FILE, '-o', 'json'], { cwd: folder });
  expect(JSON.parse(stdout).objects.map(({ cluster }) => cluster)).toEqual(['prod', 'prod', 'prod']);
});

test('overwrites nothing', async () => {
  const kept = { '.fieldgate.yaml': '# mine\n', '.github/workflows/fieldgate.yml': '# mine\n' };
  const { stdout, read } = await initIn(
    { ...BASE, ...kept },
    '--server',
    'https://gate.example',
    '--action',
    'acme/fieldgate@v1',
  );
  for (const path of Object.keys(kept)) {
    expect(read(path)).toBe('# mine\n');
    expect(stdout).toContain(`Kept ${path}`);
  }
  expect(parse(read('.github/workflows/fieldgate-drift.yml')).jobs.drift.steps[1]).toEqual({
    uses: 'acme/fieldgate@v1',
    with: { mode: 'drift', server: 'https://gate.example' },
  });
});

test.each<[string, Files, object[] | undefined]>([
  ['nothing', { 'README.md': '', 'package.json': '{}' }, undefined],
  [
    'the topmost folder of manifests',
    { ...BASE, 'k8s/more/web.yaml': web() },
    [{ paths: ['k8s'], clusters: ['prod'] }],
  ],
  ['manifests at the top', { 'web.yaml': web() }, [{ paths: ['*.{yaml,yml,json}'], clusters: ['prod'] }]],
  [
    'overlays, but not their base',
    {
      'base/kustomization.yaml': 'resources: [web.yaml]',
      'base/web.yaml': web(),
      'overlays/eu/kustomization.yaml': 'resources: [../../base]',
      'overlays/us/kustomization.yaml': 'resources: [../../base]',
    },
    ['eu', 'us'].map((name) => ({ paths: [`overlays/${name}`], clusters: [name] })),
  ],
  [
    'a chart with values for each cluster',
    { ...CHART, 'chart/values-eu.yaml': 'a: 1' },
    [
      {
        paths: ['chart'],
        clusters: ['eu'],
        deployer: 'helm',
        release: 'chart',
        helm: { values: ['chart/values-eu.yaml'] },
      },
    ],
  ],
])('finds %s', async (_, files, targets) => {
  const { read } = await initIn(files);
  expect(parseConfig(read('.fieldgate.yaml'), '.fieldgate.yaml').targets).toEqual(targets);
});

test.each<[string, Files]>([
  ['Application', { 'apps/shop.json': object('argoproj.io/v1alpha1', 'Application', {}) }],
  [
    'ApplicationSet',
    { 'chart/templates/set.yaml': '{{ if .x }}\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\n' },
  ],
  ['Kustomization', { 'clusters/eu/a.json': object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', {}) }],
])('writes the workflows alone for a repository with a GitOps %s', async (kind, files) => {
  const { stdout, folder } = await initIn({ ...BASE, ...CHART, ...files });
  expect(stdout).toContain(`Found the ${kind} in ${Object.keys(files)[0]}`);
  expect(stdout).toContain('Wrote .github/workflows/fieldgate.yml');
  expect(existsSync(join(folder, '.fieldgate.yaml'))).toBe(false);
});

describe('with a Worker', () => {
  const mirror = useMirror();
  const repoURL = 'https://git.example/shop/deploy.git';

  test.each([
    ['an Application deploys', repoURL, undefined, 'Found the Application argocd/shop in the Worker', false],
    ['no Application deploys', 'https://git.example/shop/other.git', undefined, 'Found k8s', true],
    ['it may not ask about', repoURL, 'wrong', 'the Worker did not tell', true],
  ])('and a repository that %s', async (_, address, token, message, isConfigured) => {
    await mirror.sync('prod', [...liveObjects(), application('shop', { source: { repoURL, path: 'k8s' } })]);
    const origin = new Origin(BASE);
    origin.git('remote', 'add', 'origin', address);
    const { status, stdout, stderr } = await fieldgate(['init', '--server', mirror.inputs.server], {
      cwd: origin.folder,
      env: { FIELDGATE_TOKEN: token ?? mirror.inputs.token },
    });
    expect(status).toBe(0);
    expect(stderr + stdout).toContain(message);
    expect(existsSync(join(origin.folder, '.fieldgate.yaml'))).toBe(isConfigured);
  });
});

test('names a manifest that it cannot read, and goes on', async () => {
  const { status, stderr, stdout } = await initIn({ ...BASE, 'old/web.yaml': `${web()}\n  - {` });
  expect(status).toBe(0);
  expect(stderr).toContain('old/web.yaml:');
  expect(stdout).toContain('Found k8s');
});
