import { LAST_APPLIED } from '../../../shared/apiserver/meta/object-ref.ts';
import { apply, create, force, json, merge, remove, replace, type Scenario, scale, toStatus } from '../scenario.ts';

const configMap = { apiVersion: 'v1', kind: 'ConfigMap' };
export const deployment = { apiVersion: 'apps/v1', kind: 'Deployment' };

const labels = { app: 'web' };
export const web = (spec = {}, container = {}, pod = {}) => ({
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'web:1', ...container }], ...pod } },
    ...spec,
  },
});
export const env = (...names: string[]) => ({ env: names.map((name) => ({ name, value: name.toLowerCase() })) });
export const inMain = (container: object) => ({
  spec: { template: { spec: { containers: [{ name: 'main', ...container }] } } },
});

const recorded = (data: object) => ({
  metadata: { annotations: { [LAST_APPLIED]: JSON.stringify({ ...configMap, data }) } },
  data,
});

export const OWNERSHIP: Scenario[] = [
  {
    name: 'conflict-share-force',
    ...configMap,
    steps: [
      apply('ann', { data: { a: '1', b: '1' } }),
      apply('bo', { data: { a: '1', c: '1' } }),
      apply('cy', { data: { a: '2', b: '2', c: '2' } }),
      apply('ann', { data: { b: '1' } }),
      force('cy', { data: { a: '2', c: '2' } }),
      apply('cy', {}),
      apply('ann', {}),
    ],
  },
  {
    name: 'odd-keys',
    ...configMap,
    steps: [
      apply('ann', JSON.parse('{"data":{"__proto__":"1","constructor":"1"}}')),
      apply('bo', JSON.parse('{"data":{"__proto__":"2","toString":"2"}}')),
      merge('cy', JSON.parse('{"data":{"__proto__":"3","hasOwnProperty":"3"}}')),
      json({ op: 'move', from: '/data/__proto__', path: '/data/valueOf' }),
      apply('ann', {}),
    ],
  },
  {
    name: 'many-updaters',
    ...configMap,
    steps: [
      ...'abcdefghijklm'.split('').map((name) => (name === 'a' ? create : merge)(name, { data: { [name]: '1' } })),
      apply('ann', { data: { a: '2', m: '2' } }),
    ],
  },
  {
    name: 'owners-rewritten',
    ...configMap,
    steps: [
      apply('ann', { data: { a: '1' } }),
      json({ op: 'replace', path: '/metadata/managedFields/0/manager', value: 'heir' }),
      json({ op: 'replace', path: '/metadata/managedFields/0/operation', value: 'Neither' }),
      apply('bo', { metadata: { managedFields: [] } }),
      merge('bo', { metadata: { managedFields: [{}] } }),
      merge('bo', { data: { b: '1' } }),
      apply('ann', { data: { a: '2' } }),
      apply('ann', { data: { a: '1' } }),
    ],
  },
  {
    name: 'from-client-side',
    ...configMap,
    steps: [
      create('kubectl-client-side-apply', recorded({ a: '1', b: '1' })),
      merge('kubectl-edit', { data: { b: 'edited' } }),
      apply('ann', { data: { a: '2' } }),
      apply('kubectl', { data: { a: '2', b: '2' } }),
      apply('kubectl', { metadata: { annotations: { note: '<a & b>' } }, data: { a: '2' } }),
    ],
  },
  {
    name: 'preconditions',
    ...configMap,
    steps: [
      replace('ann', {}),
      apply('ann', { metadata: { uid: 'stale' } }),
      create('ann', { metadata: { resourceVersion: '1' } }),
      apply('ann', { metadata: { resourceVersion: '1' } }),
      create('ann', {}),
      apply('ann', { metadata: { resourceVersion: '1' } }),
      replace('ann', { metadata: { uid: 'stale' } }),
      merge('ann', { metadata: { uid: 'stale' } }),
      merge('ann', { metadata: { name: 'other' } }),
      apply('ann', { metadata: { namespace: 'other' } }),
      remove({ preconditions: { uid: 'stale' } }),
      remove(),
      remove(),
    ],
  },
  {
    name: 'finalizers',
    ...deployment,
    steps: [
      apply('ann', { ...web(), metadata: { finalizers: ['example.com/hold'] } }),
      remove({ propagationPolicy: 'Sideways' }),
      remove({ propagationPolicy: 'Foreground' }),
      remove({ propagationPolicy: 'Background' }),
      merge('bo', { metadata: { finalizers: ['example.com/hold', 'example.com/late'] } }),
      apply('ann', web()),
    ],
  },
  {
    name: 'replicas',
    ...deployment,
    steps: [
      create('installer', web({ replicas: 2 })),
      scale('hpa', 2),
      apply('ann', web({ replicas: 2 })),
      scale('hpa', 6),
      scale('hpa', -1),
      apply('ann', web({ replicas: 2 })),
      scale('hpa', 0),
      apply('ann', web({ replicas: 3 })),
      apply('ann', web()),
      toStatus(apply('controller', { ...web({ replicas: 9 }), status: { replicas: 1 } })),
      toStatus(apply('rival', { status: { replicas: 2 } })),
    ],
  },
  {
    name: 'list-items',
    ...deployment,
    steps: [
      apply('ann', web({}, env('A', 'B'))),
      apply('bo', inMain(env('C', 'B', 'D'))),
      apply('ann', web({}, env('E', 'B', 'A'))),
      apply('ann', web({}, env('A', 'A'))),
      json({ op: 'add', path: '/spec/template/spec/containers/0/env/-', value: { name: 'A', value: 'twin' } }),
      apply('ann', web({}, env('A'))),
      force('ann', web({}, env('A'))),
      apply('bo', {}),
    ],
  },
];
