import { expect, it } from 'vitest';
import { answerOf, inGroup, reportOf, saying, worldOf } from '../../../support/admission.ts';
import { core, type World } from '../../../support/world.ts';

const GROUP = 'rbac.authorization.k8s.io';
const rbac = inGroup(GROUP);
const identity = 'system:serviceaccount:default:deployer';
const may = (verbs: string, resource: string, more = {}) => ({
  apiGroups: [/role/.test(resource) ? GROUP : ''],
  resources: [resource],
  verbs: verbs.split(' '),
  ...more,
});
const role = (name: string, ...rules: object[]) => rbac('Role', name, { rules });
const binding = (name: string, kind = 'Role', subject: object = { kind: 'ServiceAccount', name: 'deployer' }) =>
  rbac('RoleBinding', name, { roleRef: { apiGroup: GROUP, kind, name }, subjects: [subject] });
const granted = (...rules: object[]) => worldOf(role('own', ...rules), binding('own'));
const as = async (world: World, head: any, base?: any, options = {}) =>
  (await world.checkAll(head, base, { identity, ...options })).map(answerOf);
const map = core('ConfigMap', 'm');

it.each([
  [may('patch create', 'configmaps'), 'ssa', 'create'],
  [
    may('patch', 'configmaps'),
    'ssa',
    saying('cannot create resource "configmaps" in API group "" in the namespace "default"'),
  ],
  [may('*', 'configmaps', { resourceNames: ['m'] }), 'ssa', 'create'],
  [may('*', 'configmaps', { resourceNames: ['m'] }), 'kubectl-client', saying('configmaps is forbidden')],
  [may('create', 'configmaps'), 'kubectl-client', saying('cannot get')],
])('holds %j against what %s sends', async (rule, deployer, expected) => {
  expect(await as(granted(rule), map, undefined, { deployer })).toEqual([expected]);
});

it('needs patch for an apply that changes nothing, but not where the client sends nothing', async () => {
  expect(await as(granted(may('get', 'configmaps')).apply(map), map)).toEqual([saying('cannot patch')]);
  const placed = core('ConfigMap', 'm', { metadata: { namespace: 'default' } });
  const world = granted(may('get', 'configmaps')).applyClientSide(placed);
  expect(await as(world, placed, undefined, { deployer: 'kubectl-client' })).toEqual(['unchanged']);
});

it('needs delete for a prune', async () => {
  expect(await as(granted(may('patch', 'configmaps')).apply(map), [], map, { prune: true })).toEqual([
    saying('cannot delete'),
  ]);
});

it('follows groups, and a role that the change aggregates', async () => {
  const aggregate = rbac('ClusterRole', 'all', {
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { in: 'all' } }] },
  });
  const part = rbac('ClusterRole', 'part', { metadata: { labels: { in: 'all' } }, rules: [may('*', 'configmaps')] });
  const writer = rbac('ClusterRole', 'writer', { rules: [may('*', 'clusterroles')] });
  const team = { kind: 'Group', name: 'team' };
  const world = worldOf(aggregate, binding('all', 'ClusterRole', team), writer, {
    ...binding('writer', 'ClusterRole', team),
    kind: 'ClusterRoleBinding',
  });
  const ada = { identity: { user: 'ada', groups: ['team'] } };
  expect(await as(world, [part, map], undefined, ada)).toEqual(['create', 'create']);
  expect(await as(world, [map, part], undefined, ada)).toEqual([saying('cannot patch'), 'create']);
});

it('refuses a role or a binding that grants more than the user holds', async () => {
  const writes = [may('patch create', 'roles'), may('patch create', 'rolebindings'), may('get', 'configmaps')];
  const reader = role('reader', may('get list', 'configmaps'));
  const excess = saying('not currently held:\n{APIGroups:[""], Resources:["configmaps"], Verbs:["list"]}');
  expect(await as(granted(...writes), [reader, binding('reader')])).toEqual([
    excess,
    `roles.${GROUP} "reader" not found`,
  ]);
  expect(await as(granted(...writes).apply(reader), [reader, binding('reader')])).toEqual(['unchanged', excess]);
  expect(await as(granted(...writes, may('escalate bind', 'roles')), [reader, binding('reader')])).toEqual([
    'create',
    'create',
  ]);
});

it('does not refuse what a hidden binding could allow', async () => {
  const world = granted(may('get', 'configmaps')).apply(core('ConfigMap', 'other'));
  world.complete = false;
  expect(await reportOf(world, map, { identity })).toMatchObject({
    objects: [{ outcome: 'create' }],
    unchecked: [{ code: 'admission-hidden', message: saying('ClusterRoleBinding') }],
  });
});
