import { describe, expect, it } from 'vitest';
import { core, manifestsOf, widget, widgetDefinition, World } from '../../support/world.ts';

const map = core('ConfigMap', 'c', { metadata: { namespace: 'fresh' } });
const namespace = { object: core('Namespace', 'fresh'), file: 'namespace.yaml' };
const outcomes = (reports) => reports.map(({ outcome }) => outcome);

describe.each(['kubectl', 'kubectl-client'] as const)('%s', (deployer) => {
  it('refuses an object that comes before its new Namespace, and goes on', async () => {
    const reports = await new World().checkAll([map, namespace], undefined, { deployer });
    expect(outcomes(reports)).toEqual(['invalid', 'create']);
    expect(reports[0]?.reason).toBe(
      'namespaces "fresh" not found: it is written before its Namespace. Make namespace.yaml sort first',
    );
    expect(outcomes(await new World().checkAll([namespace, map], undefined, { deployer }))).toEqual([
      'create',
      'create',
    ]);
  });

  it('refuses an object whose CRD comes in the same apply, even after it', async () => {
    const reports = await new World().checkAll([widgetDefinition(), widget({})], undefined, { deployer });
    expect(outcomes(reports)).toEqual(['create', 'invalid']);
    expect(reports[1]?.reason).toMatch(/^no matches for kind "Widget".*deploy the CRD first/);
  });

  it('refuses a version that the same apply adds', async () => {
    const world = new World().apply(widgetDefinition(), 'kubectl').apply(widget({}), 'kubectl');
    const both = widgetDefinition();
    both.spec.versions.push({ ...both.spec.versions[0], name: 'v2', storage: false });
    const reports = await world.checkAll([both, { ...widget({}), apiVersion: 'example.com/v2' }], undefined, {
      deployer,
    });
    expect(outcomes(reports)).toEqual(['update', 'invalid']);
  });
});

it('judges an object by the schema that its CRD has at that moment', async () => {
  const sized = widgetDefinition({ properties: { size: { type: 'integer' } } });
  const coloured = widgetDefinition({ properties: { colour: { type: 'string' } } });
  const check = (head) => new World().apply(sized, 'kubectl').checkAll(head, undefined, { deployer: 'kubectl' });
  expect(outcomes(await check([coloured, widget({ colour: 'red' })]))).toEqual(['update', 'create']);
  expect(outcomes(await check([widget({ colour: 'red' }), coloured]))).toEqual(['invalid', 'update']);
});

it("follows kubectl's order where the live objects show that kubectl deploys", async () => {
  const old = core('ConfigMap', 'old', { data: { key: 'a' } });
  const world = new World().apply(old, 'kubectl');
  const reports = await world.checkAll([old, map, namespace], undefined, { deployer: 'auto' });
  expect(outcomes(reports)).toEqual(['unchanged', 'invalid', 'create']);
});

it('lets a release wait for another that brings its Namespace or CRD, also both ways', async () => {
  const options = { deployer: 'ssa' };
  const reports = await new World().plan(
    { options, manifests: manifestsOf([map, widgetDefinition()]) },
    { options, manifests: manifestsOf([widget({}), namespace]) },
  );
  expect(outcomes(reports)).toEqual(['create', 'create', 'create', 'create']);
});

it('shows a later request what an earlier one wrote', async () => {
  const valued = (value: string) => core('ConfigMap', 'c', { data: { key: value } });
  const [first, second] = await new World().checkAll([valued('a'), valued('b')]);
  expect(first).toMatchObject({ outcome: 'create', changes: [{ path: '.data.key', type: 'add', to: 'a' }] });
  expect(second).toMatchObject({ outcome: 'update', changes: [{ from: 'a', to: 'b' }] });
});

it('leaves nothing of a refused Namespace for the objects in it', async () => {
  const broken = core('Namespace', 'fresh', { metadata: { labels: { 'bad key': '' } } });
  expect(outcomes(await new World().checkAll([broken, map]))).toEqual(['invalid', 'invalid']);
});
