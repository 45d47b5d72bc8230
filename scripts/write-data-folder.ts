// Writes the data folder that test/worker/store/released-data.test.ts opens, with the answers that it gave.
// Run it once for each release, and keep the folders of earlier ones:
//
//   npm run build && npx tsx scripts/write-data-folder.ts
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Connection, type WorkerRequest } from '../action/cluster/client/connection.ts';
import { startLocalWorker } from '../action/commands/serve/local-worker.ts';
import { version } from '../package.json';
import { stringifyJson } from '../shared/value/json-text.ts';

const { script } = parseArgs({ options: { script: { type: 'string', default: 'dist/worker.js' } } }).values;
const folder = join('test/fixtures/released-data', version);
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
  ...['prod', 'lab'].map(
    (name) => ({ method: 'GET', path: `/clusters/${name}/drift`, query: { fieldManager: 'ci', ...ANY_AGE } }) as const,
  ),
];

rmSync(folder, { recursive: true, force: true });
const worker = await startLocalWorker({
  script,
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
  // A Durable Object that falls asleep folds its write-ahead log into its one file.
  await sleep(IDLE_MS);
} finally {
  await worker.stop();
}
for (const file of readdirSync(data, { recursive: true, encoding: 'utf8' })) {
  if (file.endsWith('-shm')) rmSync(join(data, file));
}
console.log(`Wrote ${folder}`);
