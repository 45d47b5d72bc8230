import { describe, expect, it } from 'vitest';
import { passes, render } from '../../../shared/index.ts';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { plan } from '../../../shared/plan.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import { core, deployment, IMAGE, manifestsOf, NOW, releasesOf, World } from '../../support/world.ts';

const options = { deployer: 'flux', release: 'shop' } as const;
const map = (name: string, value = 'a') => core('ConfigMap', name, { data: { key: value } });
const planned = (world: World, release: object, more = {}) =>
  plan({ now: NOW, ...releasesOf({ options, ...release }), ...more }, world.source);
const firstLine = (report) => render(report, 'markdown').split('\n')[0];
const fromText = (text: string) => renderingOf([readManifests(text, { file: 'a.yaml' })]);

describe('pruning', () => {
  const world = new World().apply(map('listed')).apply(map('forgotten'));

  it('names the release, and shows what a deletion loses', async () => {
    const { objects } = await planned(world, { manifests: [], base: manifestsOf(map('listed')) });
    expect(objects).toMatchObject([
      {
        outcome: 'delete',
        release: { tool: 'flux', kind: 'Target', namespace: '', name: 'shop' },
        changes: [{ path: '.data.key', type: 'remove', from: 'a' }],
      },
    ]);
  });

  it("follows the deployer's own record where there is one", async () => {
    const inventory = manifestsOf(core('ConfigMap', 'forgotten'));
    const { objects } = await planned(world, { manifests: [], inventory, base: manifestsOf(map('listed')) });
    expect(objects.map(({ name, outcome }) => `${outcome} ${name}`)).toEqual(['delete forgotten']);
  });

  it('takes a release that cannot be rendered for unknown, never for empty', async () => {
    const failure = { outcome: 'unknown', reason: 'it needs a plug-in' };
    const report = await planned(world, { manifests: [], failure, base: manifestsOf(map('listed')) });
    expect(report.objects).toMatchObject([{ name: 'shop', outcome: 'unknown', reason: 'it needs a plug-in' }]);
    expect(report.unchecked).toMatchObject([{ code: 'release-unrendered' }]);
  });
});

describe('only the change is on trial', () => {
  const untouched = (object) => ({ object, isUntouched: true });
  const along = (object) => ({
    manifests: manifestsOf([map('changed', 'b'), untouched(object)]),
    base: manifestsOf([map('changed'), untouched(object)]),
  });

  it('reports an untouched object only if deploying it would do something', async () => {
    const world = new World().apply(map('changed'), 'kustomize-controller').apply(deployment(), 'kustomize-controller');
    const release = { ...along(deployment()), options: { deployer: 'flux' } };
    expect((await planned(world, release)).objects.map(({ name }) => name)).toEqual(['changed']);
    const { objects } = await planned(world.setImage('nginx:hotfix'), release);
    expect(objects[1]?.overwrites).toMatchObject([{ path: IMAGE, origin: 'revert' }]);
  });

  it('blocks on an unchanged object that the data does not cover, since it may hold a hot-fix', async () => {
    const world = Object.assign(new World().apply(map('changed'), 'kustomize-controller'), { complete: false });
    const report = await planned(world, along(deployment()), { changedOnly: true });
    expect(firstLine(report)).toContain('Blocked: 1 unknown object');
  });

  it('does not block on an unchanged Secret that it cannot read, but says so', async () => {
    const world = Object.assign(new World().apply(map('changed'), 'kustomize-controller'), { complete: false });
    const report = await planned(world, along(core('Secret', 'login')), { changedOnly: true });
    expect(passes(report)).toBe(true);
    expect(report.unchecked).toContainEqual({ code: 'object-skipped', message: expect.stringContaining('login') });
  });

  it('does not block on an unchanged object whose render is in doubt, but says so', async () => {
    const world = new World().apply(deployment(), 'kustomize-controller');
    const manifests = [{ ...untouched(deployment()), doubt: 'its template is random' }];
    const report = await planned(world, { manifests, base: manifests }, { changedOnly: true });
    expect(firstLine(report)).toContain('1 object not checked');
    expect([passes(report, ['unknown']), passes(report, ['unchecked'])]).toEqual([true, false]);
  });

  it('keeps the live value of a variable that both sides spell alike', async () => {
    const at = ['spec', 'template', 'spec', 'containers', 0, 'image'];
    const variable = (image: string, replicas: number) =>
      manifestsOf({
        object: deployment({ image, replicas }),
        unknownValues: [{ at, reason: 'unset', isStable: true }],
      });
    const world = new World().apply(deployment(), 'kustomize-controller');
    const check = async (head) =>
      (await world.plan({ options: { deployer: 'flux' }, manifests: head, base: variable('${A}', 3) }))[0];
    expect(await check(variable('${A}', 4))).toMatchObject({
      outcome: 'update',
      changes: [{ path: '.spec.replicas' }],
      warnings: [],
    });
    expect(await check(variable('${B}', 4))).toMatchObject({ warnings: [{ code: 'unknown-value' }] });
  });
});

describe('the verdict claims only what was checked', () => {
  const document = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`;

  it('says that nothing stands in the way only with no check left out', async () => {
    expect(firstLine(await planned(new World(), fromText(document('a'))))).toContain(
      'Passed: nothing stands in the way',
    );
    const report = await planned(new World(), fromText(`${document('a')}---\n${document('b')}sops: {mac: x}\n`));
    expect(firstLine(report)).toContain('Passed, with 1 encrypted object not checked');
    expect(render(report, 'markdown')).toContain('#### Not checked');
    expect(report.unchecked).toEqual([{ code: 'encrypted', message: 'ConfigMap b in a.yaml is encrypted with SOPS.' }]);
  });

  it('warns of an object that a missing separator loses, with the line', async () => {
    const { objects } = await planned(new World(), fromText(`${document('a')}---\n${document('b')}${document('c')}`));
    expect(objects.map(({ name, warnings }) => [name, warnings])).toMatchObject([
      ['a', []],
      ['c', [{ code: 'duplicate-key', line: 8, fix: expect.stringContaining('---') }]],
    ]);
  });

  it.each([
    ['a sops key', 'apiVersion: v1\nkind: List\nsops: {mac: x}'],
    ['no apiVersion', 'kind: List'],
    ["a tool's group", 'apiVersion: kustomize.config.k8s.io/v1\nkind: List'],
    ['any kind', 'apiVersion: v1\nkind: Config'],
  ])('checks the items of a list with %s', async (_, head) => {
    const { objects } = await planned(new World(), fromText(`${head}\nitems: [${JSON.stringify(map('a'))}]\n`));
    expect(objects).toMatchObject([{ name: 'a', outcome: 'create' }]);
  });

  it('leaves out only those items of an encrypted list that hold encrypted values', async () => {
    const list = {
      apiVersion: 'v1',
      kind: 'List',
      sops: { mac: 'x' },
      items: [map('a'), map('b', 'ENC[AES256_GCM,data:eA==]')],
    };
    const report = await planned(new World(), fromText(JSON.stringify(list)));
    expect(report).toMatchObject({ objects: [{ name: 'a' }], unchecked: [{ code: 'encrypted' }] });
  });
});
