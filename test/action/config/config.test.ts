import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildConfig } from '../../../action/config/config.ts';
import { parseFailOn } from '../../../action/config/fail-on.ts';
import { parseConfig } from '../../../action/config/parse-config.ts';
import { run, scratchFolder } from '../../support/cli.ts';
import { configMap, Repository } from '../../support/repository.ts';

const read = (text: string) => buildConfig(parseConfig(text, '.fieldgate.yaml'), '/repository');

test('a target inherits the top level, and rules and variables add up', () => {
  const config = read(`
fail-on: none
stale-after: 2h
drift: {fail-on: drift, people-tools: [k9s]}
clusters: [prod]
deployer: argocd
variables: {A: a, B: a}
argocd: {sync-options: [ServerSideApply=true]}
ignore: [{kind: Job, reason: first, expires: 2030-01-31}]
targets:
  - paths: [charts/shop]
    deployer: helm
    force-conflicts: yes
    create-namespace: true
    variables: {B: b}
    helm: {values: [prod.yaml], kube-version: '1.30'}
    argocd: {ignore-differences: [{kind: Deployment, json-pointers: [/spec/replicas]}]}
    cede: [{paths: [.spec.replicas], manager: hpa}]
    ignore: [{codes: [duplicate], reason: second}]
`);
  expect(config).toMatchObject({ failOn: [], driftFailOn: ['drift'], staleAfterSeconds: 7200, peopleTools: ['k9s'] });
  expect(config.targets[0]).toMatchObject({
    clusters: ['prod'],
    variables: { A: 'a', B: 'b' },
    helm: { values: ['/repository/prod.yaml'], kubeVersion: '1.30' },
    options: {
      deployer: 'helm',
      forceConflicts: true,
      createNamespace: true,
      argocd: {
        syncOptions: ['ServerSideApply=true'],
        ignoreDifferences: [{ kind: 'Deployment', jsonPointers: ['/spec/replicas'] }],
      },
      cede: [{ paths: ['.spec.replicas'], manager: 'hpa' }],
      ignore: [{ reason: 'first', expires: '2030-01-31' }, { reason: 'second' }],
    },
  });
});

test.each(['', '# nothing yet\n', '---\n'])('the file %j sets nothing', (text) => {
  expect(parseConfig(text, 'f')).toEqual({});
});

test.each([
  ['namespace: a\nfailon: none', '2: failon is not a setting'],
  ['targets:\n- clusters: [a]\n  path: [b]', '3: targets[0].path is not a setting'],
  ['targets:\n- clusters: [a]', '2: targets[0].paths is required'],
  ['targets:\n- paths: apps', '2: targets[0].paths must be a list'],
  ['deployer: argo', '1: deployer must be one of auto, ssa, kubectl,'],
  ['fail-on: []', '1: fail-on must'],
  ['fail-on: [conflicts]', '1: fail-on must be "none", or a list of conflict,'],
  ['stale-after: 15', '1: stale-after must be a duration'],
  ['ignore:\n- kind: Job', '2: ignore[0].reason is required'],
  ['ignore:\n- reason: a\n  expires: 31/01/2030', '3: ignore[0].expires must be a date'],
  ['variables:\n  PIN: 271828', '2: variables.PIN must be a string; quote it'],
  ['helm: {kube-version: 1.30}', '1: helm.kube-version must be a string; quote it'],
  ['remote-sources: [git@github.com:shop/base]', '1: remote-sources[0] must be an https://'],
  ['prune: true\nprune: false', '2: "prune" is set twice'],
  ['prune: true\n---\nprune: false', '3: the configuration must be one YAML document'],
  ['- paths: [a]', '1: the configuration must be a map'],
  ['clusters: [a\nprune: true', '1: not valid YAML'],
])('refuses %j', (text, message) => {
  expect(() => read(text)).toThrow(`.fieldgate.yaml:${message}`);
});

test.each([
  ['drift, conflict', ['conflict', 'drift']],
  ['none', []],
  ['', undefined],
  ['none,drift', undefined],
  ['drift,conflicts', undefined],
])('the list %j of findings', (list, expected) => {
  expect(parseFailOn(list)).toEqual(expected);
});

describe('in a repository', () => {
  const FILES = { '.fieldgate.yaml': 'fail-on: [drift]\n', 'a.yaml': configMap('a') };
  const change = { base: 'main', changedOnly: true };

  test.each(['fail-on: none\n', null])("a change to %j is held to the base commit's rules", async (text) => {
    const repository = new Repository(FILES).commit({ '.fieldgate.yaml': text });
    expect((await repository.load(change)).config.failOn).toEqual(['drift']);
    expect(repository.notes).toEqual(["the change edits the configuration; this check follows the base commit's"]);
  });

  test('a change cannot bring its own rules, at the top or nearer', async () => {
    const none = 'fail-on: none\n';
    expect((await new Repository({}).commit({ '.fieldgate.yaml': none }).load(change)).config.failOn).toBeUndefined();
    const repository = new Repository(FILES).commit({ 'k8s/.fieldgate.yaml': none });
    expect((await repository.load({ ...change, cwd: join(repository.folder, 'k8s') })).config.failOn).toEqual([
      'drift',
    ]);
  });

  test('an old branch is held to the rules that the base has now', async () => {
    const repository = new Repository({ '.fieldgate.yaml': 'fail-on: none\n' });
    repository.git('checkout', '--quiet', 'main');
    repository.commit(FILES).git('checkout', '--quiet', 'change');
    expect((await repository.load(change)).config.failOn).toEqual(['drift']);
    expect(repository.notes).toEqual([]);
  });

  test('a change that breaks the file is stopped', async () => {
    await expect(new Repository(FILES).commit({ '.fieldgate.yaml': 'failon: none\n' }).load(change)).rejects.toThrow(
      'failon is not',
    );
  });

  test('a repair passes, but only on its own', async () => {
    const repository = new Repository({ ...FILES, '.fieldgate.yaml': 'failon: none\n' }).commit(FILES);
    expect((await repository.load(change)).clusters).toEqual([]);
    await expect(repository.commit({ 'b.yaml': configMap('b') }).load(change)).rejects.toThrow(
      'merge the repair first',
    );
  });

  test('a named file must exist, and its paths are relative to it', async () => {
    const repository = new Repository({ ...FILES, 'ci/gate.yml': 'targets: [{paths: [../a.yaml]}]\n' });
    expect((await repository.list({ config: 'ci/gate.yml' })).head).toEqual(['a a.yaml']);
    await expect(repository.load({ config: 'gate.yml' })).rejects.toThrow('gate.yml: no such configuration file');
  });
});

test('the committed JSON Schema is current; npm run generate:config-schema renews it', async () => {
  const file = join(scratchFolder(), 'schema.json');
  await run(process.execPath, ['--import=tsx', 'scripts/generate-config-schema.ts', file]);
  expect(JSON.parse(readFileSync('fieldgate.schema.json', 'utf8'))).toEqual(JSON.parse(readFileSync(file, 'utf8')));
});
