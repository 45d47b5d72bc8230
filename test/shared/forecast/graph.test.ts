import { describe, expect, it } from 'vitest';
import { describeRef } from '../../../shared/apiserver/meta/object-ref.ts';
import { WORKLOAD_KINDS } from '../../../shared/forecast/checks/graph/kinds.ts';
import { rehearseChange } from '../../../shared/forecast/rehearse-change.ts';
import { forecastObjects } from '../../../shared/forecast/stage.ts';
import { worldOf } from '../../support/admission.ts';
import { custom, definitionOf } from '../../support/consequences.ts';
import { core, deployment, manifestsOf, NOW, releasesOf } from '../../support/world.ts';

async function graphOf(world: any, head: any[], base: any[] = []) {
  const options = { deployer: 'ssa', fieldManager: 'gitops', prune: true };
  const releases = releasesOf({ options, manifests: manifestsOf(head), base: manifestsOf(base) });
  return (await rehearseChange({ now: NOW, ...releases }, world.source, forecastObjects)).graph;
}
const reading = (name: string, rest = {}) =>
  deployment({ container: { envFrom: [{ configMapRef: { name } }] }, ...rest });

describe('the graph of references', () => {
  it('tells what a workload names before and after', async () => {
    const graph = await graphOf(worldOf(reading('old')), [reading('new')]);
    const named = async (moment: any) =>
      (await graph.referencesIn(WORKLOAD_KINDS, 'default', moment)).references.map(({ to }) => describeRef(to));
    expect([await named('before'), await named('after')]).toEqual([
      ['ConfigMap default/old'],
      ['ConfigMap default/new'],
    ]);
  });

  it('gives an Argo Rollout the template that it borrows', async () => {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const rollout = custom('argoproj.io', 'Rollout', 'canary', { workloadRef });
    const world = worldOf(definitionOf(rollout), rollout, reading('old', { replicas: 0 }));
    const edits = await (await graphOf(world, [reading('new', { replicas: 0 })])).templateEdits();
    expect(edits.map(({ edit, after }) => [edit.ref.name, after?.ref.name, after?.isIdle])).toEqual([
      ['web', 'web', true],
      ['web', 'canary', false],
    ]);
  });

  it('takes the objects of a deleted Namespace to be gone', async () => {
    const shop = core('Namespace', 'shop');
    const graph = await graphOf(worldOf(shop, deployment({ metadata: { namespace: 'shop' } })), [], [shop]);
    expect((await graph.templates('shop', 'before')).templates).toHaveLength(1);
    expect((await graph.templates('shop', 'after')).templates).toEqual([]);
  });
});
