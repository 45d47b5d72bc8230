import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { dryRun } from '../../shared/cluster/admission/dry-run.ts';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { write } from '../../shared/apiserver/api/write.ts';
import { Snapshot } from '../../shared/release/live/snapshot.ts';
import { refKey, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { collectionPath } from '../agreement/exchange.ts';
import { claim, cpu, inGroup, pod, policy, RULES } from '../support/admission.ts';
import { ERRORS, SUBJECT, TRUE } from '../support/expressions.ts';
import { KubeApiServer } from '../support/kube-apiserver.ts';
import { core, NOW, widget, widgetDefinition } from '../support/world.ts';

const WRITES = Number(process.env.FIELDGATE_WRITES ?? 600);
const SEED = Number(process.env.FIELDGATE_SEED ?? 1);
const NAMESPACES = ['open', 'baseline', 'restricted'];

const int = { type: 'integer' };
const definition = widgetDefinition({
  properties: {
    low: int,
    high: { ...int, [RULES]: [{ rule: 'self >= oldSelf', message: 'may not shrink' }] },
    tags: {
      type: 'array',
      maxItems: 2,
      items: { type: 'string', maxLength: 9, [RULES]: [{ rule: "self.matches('^[a-z]+$')" }] },
    },
  },
  [RULES]: [{ rule: '!has(self.low) || self.low <= self.high', fieldPath: '.low' }],
});
const registry = new Registry([definition]);
const within = (namespace: string, object: any) => ({ ...object, metadata: { ...object.metadata, namespace } });
const hard = { 'requests.cpu': '2', 'limits.memory': '1Gi', 'requests.storage': '3Gi', 'services.nodeports': '2' };
const used = { 'requests.cpu': '500m', 'limits.memory': '0', 'requests.storage': '1Gi', 'services.nodeports': '1' };
const limits = [
  { type: 'Container', max: { memory: '2Gi' }, default: { memory: '512Mi' }, maxLimitRequestRatio: { memory: '4' } },
  { type: 'PersistentVolumeClaim', min: { storage: '200Mi' } },
];
const only = (name: string) => ({ matchResources: { objectSelector: { matchLabels: { policy: name } } } });
const EXPRESSIONS = [...TRUE, ...ERRORS];

const SETTING = [
  definition,
  ...NAMESPACES.map((name) =>
    core('Namespace', name, {
      metadata: { labels: name === 'open' ? {} : { 'pod-security.kubernetes.io/enforce': name } },
    }),
  ),
  inGroup('scheduling.k8s.io')('PriorityClass', 'high', { value: 9 }),
  within('open', core('LimitRange', 'sizes', { spec: { limits } })),
  within('open', core('ResourceQuota', 'budget', { spec: { hard }, status: { hard, used } })),
  ...policy('images', ['pods'], {
    variables: [{ name: 'images', expression: 'object.spec.containers.map(c, c.image)' }],
    validations: [
      {
        expression: "variables.images.all(i, !i.endsWith(':latest'))",
        messageExpression: "'pin ' + variables.images[0]",
        reason: 'Forbidden',
      },
    ],
  }),
  ...EXPRESSIONS.flatMap((expression, index) =>
    policy(`e${index}`, ['configmaps'], { validations: [{ expression }] }, only(`e${index}`)),
  ),
];

let kube: KubeApiServer;
let source: Snapshot;
const stored = new Map<string, any>();
const statuses = new Map<number, number>();

function apply(body: any, suffix = '', query = '') {
  const { namespace, name } = refOf(body);
  const path = `${collectionPath(registry.byKind(body.apiVersion, body.kind)!, namespace)}/${name}${suffix}`;
  return kube.request('PATCH', `${path}?fieldManager=test&force=true${query}`, { body });
}

async function store(body: any) {
  let answer = await apply(body);
  // A new CRD is served after a moment.
  for (let tries = 0; answer.status === 404 && tries < 100; tries++) answer = await sleep(100).then(() => apply(body));
  if (body.status) answer = await apply(body, '/status');
  // An older server lacks some functions, and so the policies that use them.
  if (answer.status >= 300 && !answer.text.includes('undeclared reference')) throw new Error(answer.text);
  if (answer.status < 300) stored.set(refKey(refOf(answer.body)), answer.body);
}

const labelled = (index: number) =>
  within('open', { ...SUBJECT, metadata: { name: 'm', labels: { policy: `e${index}` } } });

beforeAll(async () => {
  kube = await KubeApiServer.start();
  for (const object of [...SETTING, within('open', widget({ low: 2, high: 3 }))]) await store(object);
  while ((await apply(labelled(EXPRESSIONS.length - 1), '', '&dryRun=All')).status < 300) await sleep(200);
  source = new Snapshot(stored.values(), { complete: true, takenAt: NOW, now: NOW });
}, 300_000);

afterAll(async () => {
  await kube?.stop();
  process.stdout.write(`Writes through admission, by status: ${JSON.stringify(Object.fromEntries(statuses))}\n`);
});

/** The server lists some faults in the order of a Go map. */
const sorted = (message: string) =>
  message
    .split(/[\s,[\]]+/)
    .sort()
    .join(' ');
/** Validation is worded in the engine's own way, so its fields are compared. A 403 is compared word for word. */
const gist = ({ code, message, details }: any) =>
  code === 403
    ? sorted(message)
    : [...new Set<string>((details?.causes ?? []).map(({ field }) => field ?? ''))].sort().join();

async function compare(body: any) {
  const real = await apply(body, '', '&dryRun=All');
  statuses.set(real.status, (statuses.get(real.status) ?? 0) + 1);
  const [type, ref] = [registry.byKind(body.apiVersion, body.kind)!, refOf(body)];
  const [old, request] = [
    stored.get(refKey(ref)),
    { verb: 'apply', body, force: true, manager: 'test', ...ref } as const,
  ];
  const ours = await dryRun(source, {
    type,
    ref,
    old,
    isDeletion: false,
    send: (admit) => write(type, old, request, { now: NOW, uid: 'u', admit }),
  }).then(
    () => 'accepted',
    (error) => (error instanceof ApiError ? `${error.status.code} ${gist(error.status)}` : Promise.reject(error)),
  );
  expect(ours, real.body.message).toBe(real.status < 300 ? 'accepted' : `${real.status} ${gist(real.body)}`);
  return real.status;
}

test.each(EXPRESSIONS.map((expression, index) => [expression, index] as const))(
  'the server agrees on %s',
  async (_, index) => {
    const status = await compare(labelled(index));
    expect(status).toBe(index < TRUE.length ? 201 : 422);
  },
);

const of = fc.constantFrom;
const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const amounts = some({ cpu: of('100m', '1', '1.6'), memory: of('100Mi', '512Mi', '1100M', '3Gi') });
const SAFE = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  runAsNonRoot: true,
  seccompProfile: { type: 'RuntimeDefault' },
};
const security = some({
  runAsUser: of(0, 1),
  runAsNonRoot: fc.boolean(),
  capabilities: of({ add: ['CHOWN'] }, { add: ['NET_ADMIN'], drop: ['ALL'] }),
  seccompProfile: of({ type: 'Unconfined' }, { type: 'RuntimeDefault' }),
});
const container = some({
  image: of('app:1', 'app:2', 'app:latest'),
  resources: fc.oneof(some({ requests: amounts, limits: amounts }), of(cpu('1').resources)),
  securityContext: fc.oneof(of(SAFE), security),
});
const podSpec = some({
  priorityClassName: of('high', 'high', 'high', 'none'),
  hostPID: of(false, false, true),
  initContainers: container.map((fields) => [{ name: 'init', image: 'init:1', ...fields }]),
});
const ports = fc
  .subarray([1, 2], { minLength: 1 })
  .map((numbers) => numbers.map((port) => ({ name: `p${port}`, port })));
const objects = fc.oneof(
  {
    weight: 3,
    arbitrary: fc
      .tuple(of(...NAMESPACES), container, podSpec)
      .map(([namespace, own, spec]) => within(namespace, pod('p', own, spec))),
  },
  fc.integer({ min: 1, max: 3000 }).map((size) => within('open', claim('c', `${size}Mi`))),
  fc
    .tuple(of('ClusterIP', 'NodePort'), ports)
    .map(([type, list]) => within('open', core('Service', 's', { spec: { type, ports: list } }))),
  {
    weight: 2,
    arbitrary: fc
      .tuple(
        of('w', 'new'),
        some({ low: fc.nat(5), high: fc.nat(5), tags: fc.array(of('a', 'b', 'C'), { maxLength: 3 }) }),
      )
      .map(([name, spec]) => within('open', widget(spec, { name }))),
  },
);

test('random writes meet rules, policies, quotas and limits alike', { timeout: 600_000 + WRITES * 100 }, async () => {
  const property = fc.asyncProperty(objects, async (body) => {
    await compare(body);
  });
  await fc.assert(property, { seed: SEED, numRuns: WRITES, endOnFailure: true });
});
