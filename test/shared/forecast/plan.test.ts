import { describe, expect, it } from 'vitest';
import { readManifests } from '../../../shared/release/manifest/read-manifests.ts';
import { plan } from '../../../shared/plan.ts';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import {
  codesOf,
  core,
  deployment,
  env,
  findingsIn,
  IMAGE,
  manifestsOf,
  NOW,
  releasesOf,
  widget,
  widgetDefinition,
  World,
} from '../../support/world.ts';

const GITOPS = { deployer: 'ssa', fieldManager: 'gitops' } as const;

describe('conflicts', () => {
  it('gives the owner, the three values, the line and a fix', async () => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const text = stringifyYaml(deployment({ image: 'nginx:1.26' }));
    const report = await world.check(readManifests(text, { file: 'web.yaml' }).manifests, deployment());
    expect(report).toMatchObject({
      outcome: 'conflict',
      file: 'web.yaml',
      line: 1,
      namespace: 'default',
      overwrites: [],
    });
    expect(report.conflicts).toEqual([
      {
        path: IMAGE,
        manager: 'kubectl-set',
        operation: 'Update',
        time: NOW,
        base: 'nginx:1.25',
        live: 'nginx:hotfix',
        desired: 'nginx:1.26',
        origin: 'change',
        line: text.split('\n').findIndex((line) => line.includes('image:')) + 1,
        fix: expect.stringContaining('--force-conflicts'),
      },
    ]);
  });

  it('tells what the change does from what it only reverts', async () => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const report = await world.check(deployment({ minReadySeconds: 5 }), deployment());
    expect(report.conflicts).toMatchObject([{ path: IMAGE, origin: 'revert' }]);
    expect(report.changes).toEqual([
      { path: IMAGE, type: 'change', from: 'nginx:hotfix', to: 'nginx:1.25', origin: 'revert' },
      { path: '.spec.minReadySeconds', type: 'add', to: 5, origin: 'change' },
    ]);
  });

  it('turns into an overwrite when forced', async () => {
    const world = new World().apply(deployment()).scale(9);
    const report = await world.check(deployment(), undefined, { forceConflicts: true });
    expect(report).toMatchObject({ outcome: 'update', conflicts: [] });
    expect(report.overwrites).toMatchObject([
      { path: '.spec.replicas', manager: 'kube-controller-manager', subresource: 'scale', live: 9, desired: 3 },
    ]);
  });

  it('compares the raw input, where changes and overwrites compare canonical forms', async () => {
    const manifest = deployment({ container: { resources: { limits: { cpu: 0.5 } } } });
    const world = new World().apply(manifest);
    expect(findingsIn(await world.check(manifest, manifest))).toEqual([]);
    const second = await world.check(manifest, undefined, { fieldManager: 'second' });
    expect(second).toMatchObject({ conflicts: [{ live: '500m', desired: 0.5 }], changes: [] });
    const forced = await world.check(manifest, undefined, { fieldManager: 'second', forceConflicts: true });
    expect(forced).toMatchObject({ outcome: 'unchanged', overwrites: [] });
  });

  it('names before-first-apply for an object with no managedFields', async () => {
    const world = new World().apply(deployment()).patch(deployment(), { metadata: { managedFields: [{}] } }, 'reset');
    const found = [{ path: IMAGE, manager: 'before-first-apply' }];
    const head = deployment({ image: 'nginx:1.26' });
    expect((await world.check(head)).conflicts).toMatchObject(found);
    expect((await world.check(head, undefined, { forceConflicts: true })).overwrites).toMatchObject(found);
  });

  it('also shows a refusal that lies behind the conflict', async () => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const report = await world.check(deployment({ selector: { matchLabels: { app: 'other' } } }));
    expect(report.outcome).toBe('conflict');
    expect(codesOf(report)).toEqual(['immutable', 'invalid-when-forced']);
  });
});

describe('changes', () => {
  it('lists single values, whole list items, resets and a new order', async () => {
    const [a, b, c] = ['A', 'B', 'C'].map((name) => ({ name, value: '1' }));
    const base = deployment({ revisionHistoryLimit: 2, container: { env: [a, b, c] } });
    const head = deployment({ metadata: { labels: { team: 'shop' } }, container: { env: [b, a] } });
    const { changes } = await new World().apply(base).check(head);
    expect(changes).toHaveLength(4);
    expect(changes).toEqual(
      expect.arrayContaining([
        { path: '.metadata.labels.team', type: 'add', to: 'shop' },
        { path: '.spec.revisionHistoryLimit', type: 'reset', from: 2, to: 10 },
        { path: env('C'), type: 'remove', from: c },
        expect.objectContaining({
          type: 'change',
          from: ['[name="A"]', '[name="B"]'],
          to: ['[name="B"]', '[name="A"]'],
        }),
      ]),
    );
  });

  it('treats __proto__ as an ordinary key', async () => {
    const map = (value: string) => core('ConfigMap', 'c', { data: JSON.parse(`{"__proto__":"${value}"}`) });
    const { changes } = await new World().apply(map('a')).check(map('b'), map('a'));
    expect(changes).toMatchObject([{ path: '.data.__proto__', from: 'a', to: 'b' }]);
  });
});

describe('objects', () => {
  it('lets no bad object hide another', async () => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const broken = {
      object: core('Secret', 'broken'),
      get doubt(): never {
        throw new TypeError('hunter2');
      },
    };
    const reports = await world.checkAll([
      deployment({ metadata: { name: 'typo' }, replica: 2 }),
      core('ConfigMap', 'Bad_Name'),
      core('ConfigMap', 'list', { data: ['a'] }),
      broken,
      deployment(),
      core('ConfigMap', 'fine'),
    ]);
    expect(reports.map(({ outcome }) => outcome)).toEqual([
      'invalid',
      'invalid',
      'invalid',
      'unknown',
      'conflict',
      'create',
    ]);
    expect(reports[0]?.reason).toContain('.spec.replica: field not declared in schema');
    expect(JSON.stringify(reports)).not.toContain('hunter2');
  });

  it('counts a Namespace in the same change, and refuses an object in a missing one', async () => {
    const map = core('ConfigMap', 'c', { metadata: { namespace: 'fresh' } });
    const world = new World();
    expect(await world.check(map)).toMatchObject({
      outcome: 'invalid',
      reason: expect.stringContaining('namespaces "fresh" not found'),
    });
    expect(await world.checkAll([map, core('Namespace', 'fresh')])).toMatchObject([
      { outcome: 'create' },
      { outcome: 'create' },
    ]);
    expect(await world.check(map, undefined, { deployer: 'helm', createNamespace: true })).toMatchObject({
      outcome: 'create',
    });
  });

  it('refuses a new object in a Namespace that is being deleted', async () => {
    const world = new World();
    world.objects.set('namespace', core('Namespace', 'old', { metadata: { deletionTimestamp: NOW } }));
    expect((await world.check(core('ConfigMap', 'c'), undefined, { namespace: 'old' })).reason).toContain(
      'being terminated',
    );
  });

  it('takes a custom schema from the change before the cluster', async () => {
    const sized = widgetDefinition({ properties: { size: { type: 'integer' } } });
    const coloured = widgetDefinition({ properties: { size: { type: 'integer' }, colour: { type: 'string' } } });
    const red = widget({ size: 1, colour: 'red' });
    expect(await new World().check(red)).toMatchObject({
      outcome: 'invalid',
      reason: expect.stringContaining('no matches for kind'),
    });
    expect(await new World().check([red, coloured])).toMatchObject({ outcome: 'create' });
    const world = new World().apply(sized).apply(widget({ size: 1 }));
    expect(await world.check(red)).toMatchObject({ outcome: 'invalid' });
    expect(await world.check([red, coloured])).toMatchObject({ outcome: 'update' });
  });

  it('refuses an API version that is no longer served, and names its successor', async () => {
    const report = await new World().check({ ...deployment(), apiVersion: 'extensions/v1beta1' });
    expect(report).toMatchObject({ outcome: 'invalid', reason: expect.stringContaining('use apps/v1') });
  });

  it('gives a cluster-scoped object no namespace', async () => {
    const report = await new World().check(core('Namespace', 'shop', { metadata: { namespace: 'x' } }));
    expect(report.outcome).toBe('create');
    expect(report).not.toHaveProperty('namespace');
  });

  it('refuses generateName', async () => {
    const report = await new World().check({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'c-' } });
    expect(report).toMatchObject({ name: 'c-', outcome: 'invalid' });
  });

  it('warns of an object that is defined twice, also if one definition is untouched', async () => {
    const [first, second] = ['a.yaml', 'b.yaml'].map((file) => ({ object: deployment(), file, line: 4 }));
    expect((await new World().checkAll([first, second])).map(codesOf)).toEqual([['duplicate'], ['duplicate']]);
    const [report] = await new World().plan({ options: GITOPS, manifests: [first!], definitions: [second!] });
    expect(report?.warnings[0]?.message).toContain('b.yaml:4');
  });

  it('changes none of its arguments', async () => {
    const freeze = (value: any): any =>
      typeof value === 'object' && value ? Object.freeze(value) && Object.values(value).forEach(freeze) : 0;
    const world = new World().applyClientSide(deployment()).setImage('nginx:hotfix');
    const [base, head] = [deployment(), deployment({ replicas: 4 })];
    freeze([base, head, ...world.objects.values()]);
    for (const deployer of ['kubectl', 'kubectl-client', 'argocd', 'flux', 'fieldgate'] as const) {
      expect((await world.check(head, base, { deployer })).outcome).toMatch(/^(update|conflict)$/);
    }
  });

  it('gives the cluster and the age of the data', async () => {
    const releases = releasesOf({ options: GITOPS, manifests: manifestsOf(deployment()) });
    expect(await plan({ cluster: 'prod', now: NOW, ...releases }, new World().source)).toMatchObject({
      summary: { objects: 1, create: 1 },
      sources: [{ cluster: 'prod', source: 'file', ageSeconds: 0 }],
      objects: [{ cluster: 'prod', deployer: 'ssa', fieldManager: 'gitops' }],
    });
  });
});

describe('what cannot be known', () => {
  const partial = () => Object.assign(new World().apply(deployment()), { complete: false });

  it('is unknown where the data does not cover the kind, the namespace or the CRD', async () => {
    const reports = await partial().checkAll([
      core('ConfigMap', 'c'),
      deployment({ metadata: { namespace: 'other' } }),
      widget({}),
    ]);
    expect(reports.map(({ outcome }) => outcome)).toEqual(['unknown', 'unknown', 'unknown']);
  });

  it('is a create in a Namespace that is known not to exist yet', async () => {
    const world = partial().apply(core('Namespace', 'other'));
    const head = [core('ConfigMap', 'c'), core('Namespace', 'fresh')];
    expect(await world.check(head, undefined, { namespace: 'fresh' })).toMatchObject({ outcome: 'create' });
  });

  it('warns of a Namespace that nothing shows to exist', async () => {
    const world = partial().apply(deployment({ metadata: { namespace: 'shop' } }));
    const head = (namespace: string) => deployment({ metadata: { name: 'new', namespace } });
    expect(await world.check(head('shop'))).toMatchObject({ outcome: 'create', warnings: [] });

    const { source } = world;
    const lookUp = source.read.bind(source);
    source.read = async (refs) => [{ state: 'absent' }, ...(await lookUp(refs.slice(1)))];
    const { objects } = await plan(
      { now: NOW, ...releasesOf({ options: GITOPS, manifests: manifestsOf(head('shpo')) }) },
      source,
    );
    expect(objects.map(codesOf)).toEqual([['namespace-unverified']]);
  });

  it('is unknown for a live object whose CRD the data lacks', async () => {
    const world = new World();
    world.objects.set('widget', widget({}, { namespace: 'default' }));
    expect((await world.check(widget({ size: 1 }))).outcome).toBe('unknown');
  });

  it('is unknown where the server would convert between versions', async () => {
    const definition = widgetDefinition();
    const webhook = { clientConfig: { url: 'https://convert.example' }, conversionReviewVersions: ['v1'] };
    definition.spec.conversion = { strategy: 'Webhook', webhook };
    definition.spec.versions.push({ ...definition.spec.versions[0], name: 'v2', storage: false });
    const world = new World().apply(definition).apply(widget({}));
    const report = await world.check({ ...widget({}), apiVersion: 'example.com/v2' });
    expect(report).toMatchObject({ outcome: 'unknown', reason: expect.stringContaining('conversion') });
  });

  const unsettled = (object: any, ...at: (string | number)[]) => ({
    object,
    unknownValues: [{ at, reason: 'TAG has no value' }],
  });
  const unsetImage = (spec = {}) =>
    unsettled(deployment({ image: '${TAG}', ...spec }), 'spec', 'template', 'spec', 'containers', 0, 'image');

  it('reports an unknown value as such, never as a change, a conflict or drift', async () => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const report = await world.check(unsetImage({ replicas: 4 }), unsetImage());
    expect(report).toMatchObject({
      outcome: 'unknown',
      conflicts: [],
      drift: [],
      changes: [{ path: '.spec.replicas' }],
      warnings: [{ code: 'unknown-value', path: IMAGE }],
    });
  });

  it('still finds a conflict beside an unknown value', async () => {
    const report = await new World().apply(deployment()).scale(9).check(unsetImage());
    expect(report).toMatchObject({ outcome: 'conflict', conflicts: [{ path: '.spec.replicas' }] });
  });

  it('does not call an object invalid for the type of a placeholder', async () => {
    const report = await new World().check(unsettled(deployment({ replicas: '${N}' }), 'spec', 'replicas'));
    expect([report.outcome, codesOf(report)]).toEqual(['create', ['unknown-value']]);
  });

  it('doubts the whole list when a key is unknown', async () => {
    const world = new World().apply(deployment({ container: { env: [{ name: 'A', value: '1' }] } }));
    const head = deployment({ container: { env: [{ name: '${KEY}', value: '1' }] } });
    const report = await world.check(unsettled(head, 'spec', 'template', 'spec', 'containers', 0, 'env', 0, 'name'));
    expect(report).toMatchObject({
      changes: [],
      warnings: [{ code: 'unknown-value', path: expect.stringMatching(/\.env$/) }],
    });
  });

  it('neither creates nor deletes an object whose name is unknown', async () => {
    const named = (name: string) => unsettled(core('ConfigMap', name), 'metadata', 'name');
    const reports = await new World().checkAll(named('c-x1'), named('c-y2'), { deployer: 'helm' });
    expect(reports.map(({ outcome }) => outcome)).toEqual(['unknown', 'unknown']);
  });

  it('passes once an ignore rule accepts the unknown value, but not under a rule for warnings', async () => {
    const world = new World().apply(deployment()).setImage('nginx:hotfix');
    const under = async (rule: object) =>
      (await world.check(unsetImage(), undefined, { ignore: [{ reason: 'set by CI', ...rule }] })).outcome;
    expect(await under({ codes: ['unknown-value'] })).toBe('unchanged');
    expect(await under({ findings: ['unknown'], paths: [IMAGE] })).toBe('unchanged');
    expect(await under({})).toBe('unknown');
  });
});
