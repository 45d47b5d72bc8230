import { expect, it } from 'vitest';
import { deployment, findingsIn, IMAGE, withMetadata, World } from '../../../support/world.ts';

const base = deployment({ minReadySeconds: 5 });
const clientSide = () => new World().applyClientSide(base);

it('removes what an earlier client-side apply set, under any manager name', async () => {
  for (const fieldManager of [undefined, 'gitops']) {
    const report = await clientSide().check(deployment(), base, { deployer: 'kubectl', fieldManager });
    expect(findingsIn(report)).toMatchObject([{ path: '.spec.minReadySeconds', type: 'remove' }]);
  }
});

it('blocks when the migration deletes a field that git never had', async () => {
  const report = await clientSide().check(deployment(), deployment(), { deployer: 'kubectl' });
  expect(report.overwrites).toMatchObject([
    { path: '.spec.minReadySeconds', manager: 'kubectl-client-side-apply', live: 5 },
  ]);
});

it('changes a client-side value only under the name kubectl', async () => {
  const head = deployment({ minReadySeconds: 5, image: 'nginx:1.26' });
  expect(await clientSide().check(head, base, { deployer: 'kubectl' })).toMatchObject({
    outcome: 'update',
    overwrites: [],
  });
  const named = await clientSide().check(head, base, { deployer: 'kubectl', fieldManager: 'gitops' });
  expect(named.conflicts).toMatchObject([{ path: IMAGE, manager: 'kubectl-client-side-apply' }]);
});

it('treats kubectl scale as another manager', async () => {
  const world = new World().apply(base, 'kubectl').scale(9, 'kubectl');
  const report = await world.check(base, base, { deployer: 'kubectl', forceConflicts: true });
  expect(report.overwrites).toMatchObject([{ manager: 'kubectl', subresource: 'scale' }]);
});

it('keeps what others added under client-side apply, and the label of an apply set', async () => {
  const world = new World()
    .applyClientSide(withMetadata(base, { labels: { 'applyset.kubernetes.io/part-of': 'set' } }))
    .setEnv('HOT', '1');
  expect(findingsIn(await world.check(base, base, { deployer: 'kubectl-client' }))).toEqual([]);
});

it('refuses an unknown field under client-side apply', async () => {
  expect((await clientSide().check(deployment({ replica: 1 }), base, { deployer: 'kubectl-client' })).reason).toContain(
    'unknown field "spec.replica"',
  );
});
