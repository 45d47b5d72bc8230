// Has a release write the data folder that test/worker/store/released-data.test.ts opens, with its answers and exports.
// Run it once for each release. It refuses to replace a folder.
//
//   npm run build && npx tsx scripts/write-data-folder.ts [--dist FOLDER --name VERSION]
import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { Connection, type WorkerRequest } from '../action/cluster/client/connection.ts';
import { startLocalWorker } from '../action/commands/serve/local-worker.ts';
import { version } from '../package.json';
import { stringifyJson } from '../shared/value/json-text.ts';

const { dist, name: release } = parseArgs({
  options: { dist: { type: 'string', default: 'dist' }, name: { type: 'string', default: version } },
}).values;
const folder = join('test/fixtures/released-data', release);
const data = join(folder, 'data');
const ADMIN_TOKEN = 'admin-token-of-the-release';
const IDLE_MS = 30_000;

const LAB = '/clusters/lab/api/v1/namespaces/default';
const WIDGET = '/clusters/lab/apis/example.com/v1/namespaces/default/widgets/w';
const ANY_AGE = { staleAfterSeconds: '999999999' };

const object = (kind: string, name: string, rest: object): object => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...rest,
});

function apply(path: string, body: object, fieldManager = 'ci'): WorkerRequest {
  return {
    method: 'PATCH',
    path,
    body,
    query: { fieldManager, force: 'true' },
    contentType: 'application/apply-patch+yaml',
  };
}

function sync(resourceVersion: string, manager: string, mode: string): WorkerRequest {
  const fieldsV1 = { 'f:data': { 'f:mode': {} } };
  const managedFields = [{ manager, operation: 'Apply', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1 }];
  const metadata = { namespace: 'default', name: 'settings', uid: 'uid-1', resourceVersion, managedFields };
  const body = {
    items: [object('ConfigMap', '', { metadata, data: { mode } })],
    listings: [{ kind: 'ConfigMap', state: 'listed' }],
  };
  return { method: 'POST', path: '/clusters/prod/sync', body };
}

/** A Secret whose annotations copy its value. The tests look for "classified" on disk and in every answer. */
function copying(name: string, round: number): { metadata: object } {
  const value = `classified-${name}-value-${round}`;
  const data = { token: btoa(value) };
  const annotations = {
    'openshift.io/token-secret.value': value,
    'example.com/manifest': JSON.stringify({ data, padding: '.'.repeat(5000 / round ** 4), stringData: { value } }),
    'example.com/address': `postgres://app:${value}@db/shop`,
    'example.com/team': 'the-team-that-runs-payments',
  };
  const applied = JSON.stringify(object('Secret', name, { metadata: { name, annotations }, data }));
  const all = { ...annotations, 'kubectl.kubernetes.io/last-applied-configuration': applied };
  return { ...object('Secret', name, { data }), metadata: { namespace: 'default', name, annotations: all } };
}

function syncSecret(round: number, manager: string): WorkerRequest {
  const secret = copying('synced', round);
  const names = ['openshift.io/token-secret.value', 'example.com/manifest', 'example.com/address'];
  const annotations = Object.fromEntries(names.map((name) => [`f:${name}`, {}]));
  const fieldsV1 = { 'f:data': { 'f:token': {} }, 'f:metadata': { 'f:annotations': annotations } };
  const managedFields = [{ manager, operation: 'Apply', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1 }];
  const metadata = { ...secret.metadata, uid: 'uid-2', resourceVersion: String(round), managedFields };
  return { method: 'POST', path: '/clusters/vault/sync', body: { items: [{ ...secret, metadata }] } };
}

/** Large enough that the baselines of two managers are packed. */
const shared = { data: Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`key${index}`, 'value'])) };

const definition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

const WRITES: WorkerRequest[] = [
  { method: 'PUT', path: '/trust-rules/ci', body: { repositoryId: '1', abilities: ['read'] } },
  sync('7', 'ci', 'deployed'),
  sync('8', 'kubectl-edit', 'edited'),
  apply('/clusters/lab/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com', definition),
  apply(WIDGET, object('Widget', 'w', { apiVersion: 'example.com/v1', spec: { size: 1, exact: 9007199254740993n } })),
  apply(WIDGET, object('Widget', 'w', { apiVersion: 'example.com/v1', spec: { size: 2 } }), 'operator'),
  apply(`${LAB}/secrets/s`, object('Secret', 's', { stringData: { password: 'example' } })),
  apply(`${LAB}/configmaps/deleted`, object('ConfigMap', 'deleted', {}), 'temporary'),
  apply('/api/v2/apps/web', {
    kind: 'App',
    metadata: { name: 'web' },
    spec: { replicas: 2, env: { PASSWORD: 'example' } },
  }),
  { method: 'DELETE', path: `${LAB}/configmaps/deleted` },
  ...['one', 'two'].map((manager) => apply(`${LAB}/configmaps/shared`, object('ConfigMap', 'shared', shared), manager)),
  syncSecret(1, 'deployer'),
  syncSecret(2, 'kubectl-edit'),
  apply(`${LAB}/secrets/edited`, copying('edited', 1), 'deployer'),
  apply(`${LAB}/secrets/edited`, copying('edited', 2), 'kubectl-edit'),
  apply(`${LAB}/secrets/gone`, copying('gone', 1), 'deployer'),
  { method: 'DELETE', path: `${LAB}/secrets/gone` },
];

/** Their answers must not depend on when they are asked. */
const READS: WorkerRequest[] = [
  ...[
    '/clusters',
    '/tokens',
    '/trust-rules',
    '/api/v2/apps/web',
    WIDGET,
    `${LAB}/secrets/s`,
    '/clusters/lab/apis/example.com/v1',
  ].map((path) => ({ method: 'GET', path }) as const),
  { method: 'GET', path: '/clusters/prod/sync' },
  { method: 'GET', path: '/clusters/prod/objects', query: { kind: 'ConfigMap' } },
  {
    method: 'GET',
    path: '/clusters/prod/history',
    query: { kind: 'ConfigMap', namespace: 'default', name: 'settings' },
  },
  { method: 'GET', path: '/clusters/lab/history', query: { kind: 'ConfigMap', namespace: 'default', name: 'shared' } },
  ...['prod', 'lab'].map(
    (name) => ({ method: 'GET', path: `/clusters/${name}/drift`, query: { fieldManager: 'ci', ...ANY_AGE } }) as const,
  ),
];

mkdirSync(folder);
const worker = await startLocalWorker({
  script: join(dist, 'worker.js'),
  port: 0,
  data,
  settings: { FIELDGATE_ADMIN_TOKEN: ADMIN_TOKEN },
  onLog: () => {},
});
try {
  const connection = new Connection({ server: worker.url, token: ADMIN_TOKEN });
  const reader = { name: 'reader', abilities: ['read'] };
  const { token } = await connection.json<{ token: string }>({ method: 'POST', path: '/tokens', body: reader });
  for (const request of WRITES) await connection.send(request);
  const answers = [];
  for (const request of READS) {
    const { sources: _ages, ...answer } = (await connection.send(request)).body;
    answers.push({ request, answer });
  }
  writeFileSync(join(folder, 'answers.json'), `${stringifyJson({ token, answers }, 1)}\n`);
  for (const cluster of ['prod', 'lab', 'vault', undefined]) {
    const flags = [...(cluster ? ['--cluster', cluster] : []), '-o', join(folder, `${cluster ?? 'documents'}.jsonl`)];
    const env = { FIELDGATE_TOKEN: ADMIN_TOKEN };
    await promisify(execFile)(process.execPath, [join(dist, 'cli.js'), 'export', '--server', worker.url, ...flags], {
      env,
    });
  }
  // A Durable Object that falls asleep folds its write-ahead log into its one file.
  await sleep(IDLE_MS);
} finally {
  await worker.stop();
}
for (const file of readdirSync(data, { recursive: true, encoding: 'utf8' })) {
  if (file.endsWith('-shm')) rmSync(join(data, file));
}
console.log(`Wrote ${folder}`);
