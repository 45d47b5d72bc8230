import { describe, expect, it } from 'vitest';
import { Registry } from '../../../../shared/apiserver/api/registry.ts';
import { BuiltInKinds, NEWEST } from '../../../../shared/apiserver/kinds/built-in.ts';
import { assumedServer } from '../../../../shared/release/live/assumed-server.ts';
import type { LiveSource } from '../../../../shared/release/live/live-source.ts';
import { Snapshot } from '../../../../shared/release/live/snapshot.ts';
import { plan } from '../../../../shared/plan.ts';
import { structureOf } from '../../../../shared/apiserver/schema/open-api.ts';
import { versionOfMinor } from '../../../../shared/apiserver/schema/server.ts';
import { askEngine, attempt } from '../../../kinds/answers.ts';
import { core, deployment, manifestsOf, NOW, releasesOf, World } from '../../../support/world.ts';

const dump = (objects: any[], minor?: number) =>
  new Snapshot(objects, { complete: true, takenAt: NOW, now: NOW, version: minor ? versionOfMinor(minor) : undefined });

async function check(source: LiveSource, manifest: any, options: object = { deployer: 'ssa', fieldManager: 'gitops' }) {
  const report = await plan({ now: NOW, ...releasesOf({ options, manifests: manifestsOf(manifest) }) }, source);
  return { ...report.objects[0]!, source: report.sources[0]!, unchecked: report.unchecked!.map(({ code }) => code) };
}

function withPod(fields: object) {
  const manifest = deployment();
  Object.assign(manifest.spec.template.spec, fields);
  return manifest;
}

const entry = (manager: string, fieldsV1: object, apiVersion = 'v1') => ({
  manager,
  operation: 'Apply',
  apiVersion,
  fieldsType: 'FieldsV1',
  fieldsV1,
});
const account = (fields: object = {}, managedFields?: object[]) =>
  core('ServiceAccount', 'a', { metadata: { namespace: 'default', managedFields }, ...fields });

describe('an older cluster', () => {
  function fateOf(minor: number, fields: object) {
    const registry = new Registry([], new BuiltInKinds({ version: versionOfMinor(minor) }));
    const type = registry.byKind('apps/v1', 'Deployment')!;
    const { code, body } = askEngine(type, undefined, attempt(type, 'apply', withPod(fields)));
    if (code >= 300) return 'invalid';
    return Object.keys(fields).every((key) => key in body.spec.template.spec) ? 'kept' : 'dropped';
  }

  it.each([
    [{ resources: { limits: { memory: '1Gi' } } }, ['invalid', 'invalid', 'dropped', 'dropped', 'kept']],
    [{ hostUsers: false }, ['dropped', 'dropped', 'dropped', 'kept', 'kept']],
    [
      { resourceClaims: [{ name: 'a', source: { resourceClaimName: 'a' } }] },
      ['dropped', 'invalid', 'invalid', 'invalid', 'invalid'],
    ],
  ])('treats %j as 1.30 to 1.34 do', (fields, expected) => {
    expect([30, 31, 32, 33, 34].map((minor) => fateOf(minor, fields))).toEqual(expected);
  });

  it('serves the API versions of its time', async () => {
    const spec = { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } };
    const level = {
      apiVersion: 'flowcontrol.apiserver.k8s.io/v1beta3',
      kind: 'PriorityLevelConfiguration',
      metadata: { name: 'a' },
      spec,
    };
    expect((await check(dump([], 31), level)).outcome).toBe('create');
    expect((await check(dump([], 32), level)).reason).toContain('since Kubernetes 1.32');
  });

  it('is said to be older than the rules, if it is', async () => {
    expect((await check(dump([], 28), deployment())).unchecked).toEqual(['kubernetes-version']);
  });
});

describe("a dump's version", () => {
  const node = (kubeletVersion: string) => core('Node', 'n', { status: { nodeInfo: { kubeletVersion } } });
  const oldTemplate = deployment({ metadata: { namespace: 'other' } });
  oldTemplate.spec.template.metadata.creationTimestamp = null;

  it.each([
    ['nothing', [], `1.${NEWEST}`],
    ['the newest Node', [node('v1.31.2-eks-1'), { ...node('v1.32.1'), metadata: { name: 'm' } }], '1.32'],
    ['a field that is newer than the Nodes', [node('v1.30.1'), withPod({ resources: {} })], '1.32'],
    ['a template with a null time', [oldTemplate], '1.33'],
    ['a field that was removed', [withPod({ resourceClaims: [{ name: 'a', source: {} }] })], '1.30'],
    ['a field that no known version has', [account({ laterField: true })], `1.${NEWEST + 1}`],
  ])('is guessed from %s, and the report says so', async (_, objects, kubernetes) => {
    const { source } = await check(dump(objects), core('ConfigMap', 'a'));
    expect(source).toMatchObject({ kubernetes, assumed: expect.any(String) });
  });
});

describe('a field that only a live object shows', () => {
  const rules = { 'f:rules': { 'k:{"name":"a"}': { '.': {}, 'f:name': {}, 'f:size': {} } }, 'f:whole': {} };
  const later = { rules: [{ name: 'a', size: 1 }], whole: { a: 1 } };
  const live = account({ later }, [entry('operator', { 'f:later': rules })]);

  it.each([undefined, 31, 36])('is neither dropped nor refused (version %s)', async (minor) => {
    for (const deployer of ['ssa', 'kubectl-client', 'flux']) {
      const { outcome, changes } = await check(dump([live], minor), account(), { deployer });
      expect([outcome === 'invalid', changes.filter(({ path }) => path.includes('later'))], deployer).toEqual([
        false,
        [],
      ]);
    }
  });

  it('merges as its owners show', async () => {
    const applied = (later: object) => check(dump([live]), account({ later }));
    expect(await applied({ rules: [{ name: 'b' }] })).toMatchObject({
      outcome: 'update',
      unchecked: ['validation-unknown'],
    });
    expect((await applied({ rules: [{ name: 'a', size: 2 }] })).conflicts).toMatchObject([
      { path: '.later.rules[name="a"].size' },
    ]);
    expect((await applied({ whole: { b: 1 } })).conflicts).toMatchObject([{ path: '.later.whole' }]);
  });

  it('makes other unknown fields and kinds unknown, where they would be invalid', async () => {
    const policy = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'LaterPolicy', metadata: { name: 'p' } };
    for (const manifest of [withPod({ later: 1 }), policy]) {
      expect((await check(dump([live]), manifest)).outcome).toBe('unknown');
      expect((await check(dump([]), manifest)).outcome).toBe('invalid');
    }
  });
});

describe('a newer cluster with its OpenAPI', () => {
  const text = { type: 'string' };
  const named = (name: string) => ({ allOf: [{ $ref: `#/components/schemas/${name}` }] });
  const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
  const keyed = {
    type: 'array',
    items: object({ name: text, size: { type: 'integer' } }),
    'x-kubernetes-list-map-keys': ['name'],
  };
  const structures = [
    structureOf('apps/v1', {
      components: {
        schemas: {
          'io.k8s.api.apps.v1.Deployment': kindOf('apps', 'Deployment', {
            spec: named('io.k8s.api.apps.v1.DeploymentSpec'),
            env: named('io.k8s.api.core.v1.EnvVarSource'),
          }),
          'io.k8s.api.core.v1.EnvVarSource': object({ laterRef: keyed }),
        },
      },
    }),
    structureOf('flora.example/v1', {
      components: {
        schemas: {
          'example.flora.apps.v1.Deployment': kindOf('flora.example', 'Tree', { spec: object({ branches: keyed }) }),
        },
      },
    }),
  ];
  // Only the struct under test is laid over the generated ones.
  const [apps, flora] = structures;
  const onlyEnv = {
    ...apps!,
    structs: {
      'core.v1.EnvVarSource': apps!.structs['core.v1.EnvVarSource']!,
      'core.v1.EnvVarSource.laterRef': apps!.structs['core.v1.EnvVarSource.laterRef']!,
    },
  };

  function kindOf(group: string, kind: string, properties: object): any {
    const metadata = named('io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta');
    return object(
      { apiVersion: text, kind: text, metadata, ...properties },
      { 'x-kubernetes-group-version-kind': [{ group, version: 'v1', kind }] },
    );
  }

  function newer(...objects: any[]): LiveSource {
    const source = dump(objects, NEWEST + 3);
    const { version, apis: served } = assumedServer([], source.version);
    const trees = { apiVersion: 'flora.example/v1', kinds: [{ kind: 'Tree', plural: 'trees', namespaced: false }] };
    const down = { apiVersion: 'down.example/v1', kinds: [], unreadable: 'its server is down' };
    const apis = [...served.filter(({ apiVersion }) => apiVersion !== trees.apiVersion), trees, down];
    return Object.assign(source, {
      server: async () => ({ version: version, apis }),
      structures: async (wanted: readonly string[]) =>
        [onlyEnv, flora!].filter(({ apiVersion }) => wanted.includes(apiVersion)),
    });
  }

  it('takes a new member of a union, and says that it is not validated', async () => {
    const manifest = deployment({ container: { env: [{ name: 'A', valueFrom: { laterRef: [{ name: 'a' }] } }] } });
    expect(await check(newer(), manifest)).toMatchObject({ outcome: 'create', unchecked: ['validation-unknown'] });
  });

  it('keeps a field whose gate may have opened', async () => {
    const world = new World();
    world.apply(deployment());
    const found = await check(newer(...world.objects.values()), withPod({ hostnameOverride: 'web' }));
    expect(found).toMatchObject({
      changes: [{ path: '.spec.template.spec.hostnameOverride' }],
      unchecked: ['validation-unknown'],
    });
  });

  it('does not know about a new enum value, but refuses what no version allows', async () => {
    const tolerant = withPod({ tolerations: [{ key: 'age', operator: 'Gt', value: '3' }] });
    expect((await check(newer(), tolerant)).outcome).toBe('unknown');
    expect((await check(dump([], NEWEST), tolerant)).outcome).toBe('invalid');
    for (const manifest of [{ ...tolerant, spec: { ...tolerant.spec, replicas: -1 } }, withPod({ misspelt: 1 })])
      expect((await check(newer(), manifest)).outcome).toBe('invalid');
  });

  it('merges an aggregated kind by its schema', async () => {
    const tree = (...branches: object[]) => ({
      apiVersion: 'flora.example/v1',
      kind: 'Tree',
      metadata: { name: 'oak' },
      spec: { branches },
    });
    const fields = { 'f:spec': { 'f:branches': { 'k:{"name":"a"}': { '.': {}, 'f:name': {}, 'f:size': {} } } } };
    const source = newer({
      ...tree({ name: 'a', size: 1 }),
      metadata: { name: 'oak', managedFields: [entry('gardener', fields, 'flora.example/v1')] },
    });
    expect(await check(source, tree({ name: 'b' }))).toMatchObject({
      outcome: 'update',
      unchecked: ['validation-unknown'],
    });
    expect((await check(source, tree({ name: 'a', size: 2 }))).conflicts).toMatchObject([{ manager: 'gardener' }]);
    expect(await check(source, { ...tree(), apiVersion: 'down.example/v1' })).toMatchObject({ outcome: 'unknown' });
  });
});

it('an autoscaler that is written as v1 meets the owners of its v2 form', async () => {
  const autoscaler = (version: string, spec: object) => ({
    apiVersion: `autoscaling/${version}`,
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, ...spec },
  });
  const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } };
  const world = new World();
  world.apply(autoscaler('v2', { metrics: [cpu] }), 'tuner');
  expect((await world.check(autoscaler('v1', { targetCPUUtilizationPercentage: 60 }))).outcome).toBe('unchanged');
  expect(await world.check(autoscaler('v1', { targetCPUUtilizationPercentage: 70 }))).toMatchObject({
    outcome: 'conflict',
    conflicts: [{ path: '.spec.metrics', manager: 'tuner' }],
  });
});
