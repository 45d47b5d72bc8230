import { expect, it } from 'vitest';
import { gistOf } from '../../../../shared/release/live/gist.ts';
import { withIn } from '../../../../shared/value/json.ts';
import { idleApplication, idleKustomization, idleNode } from '../../../support/idle-objects.ts';
import { liveMap } from '../../../support/mirrored.ts';

it.each([idleNode, idleApplication, idleKustomization])('stays the same for an %o', (idle) => {
  expect(gistOf(idle('x', 1))).toBeTypeOf('string');
  expect(gistOf(idle('x', 2))).toBe(gistOf(idle('x', 1)));
});

it('does not depend on the order of managedFields, which follows their times', () => {
  const node = idleNode('x', 1);
  const reordered = withIn(node, ['metadata', 'managedFields'], node.metadata.managedFields.toReversed());
  expect(gistOf(reordered)).toBe(gistOf(node));
});

const redeployed = idleNode('x', 1).metadata.managedFields.map((each: any) => ({
  ...each,
  time: '2027-01-01T00:00:00Z',
}));

it.each<[string, typeof idleNode, any]>([
  ['status.resources', idleApplication, []],
  ['status.sourceType', idleApplication, 'Helm'],
  ['status.sync.revision', idleApplication, 'b2'],
  ['spec.project', idleApplication, 'other'],
  ['spec.at', idleApplication, '2027-01-01T00:00:00Z'],
  ['status.inventory.entries', idleKustomization, []],
  ['status.history', idleKustomization, [{ digest: 'sha256:2' }]],
  ['status.lastAppliedRevision', idleKustomization, 'main@sha1:b2'],
  ['status.conditions', idleKustomization, [{ type: 'Ready', status: 'False' }]],
  ['metadata.generation', idleKustomization, 2],
  ['status.allocatable.cpu', idleNode, '8'],
  ['metadata.uid', idleNode, 'new'],
  ['metadata.labels', idleNode, {}],
  ['metadata.deletionTimestamp', idleNode, '2027-01-01T00:00:00Z'],
  ['metadata.managedFields', idleNode, redeployed],
])('changes with %s', (path, idle, value) => {
  expect(gistOf(withIn(idle('x', 1), path.split('.'), value))).not.toBe(gistOf(idle('x', 1)));
});

it('is not defined for an object without a status, whose every change counts', () => {
  expect(gistOf(liveMap('x') as any)).toBeUndefined();
});

it.each([{ type: 'Ready', status: 'False' }, { type: 'ComparisonError' }])(
  'follows the words of the failure %o, and not its times',
  (condition) => {
    const saying = (message: string) =>
      gistOf(withIn(idleKustomization('x', 1), ['status', 'conditions'], [{ ...condition, message }]));
    expect(saying('timed out after 30.01s')).toBe(saying('timed out after 1m2.5s'));
    expect(saying('timed out after 30.01s')).not.toBe(saying('the path is not there'));
  },
);
