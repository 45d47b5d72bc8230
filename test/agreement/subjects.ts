import fc from 'fast-check';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { ALMANAC, GROUP, ORCHARD } from './definitions.ts';

/** A kind under test: the least that makes a valid object, and random parts to lay over that. */
export interface Subject {
  apiVersion: string;
  kind: string;
  least: any;
  parts: Record<string, fc.Arbitrary<any>>;
  status?: fc.Arbitrary<any>;
  /** Another API version of the kind, in which about half of the writes are made. */
  older?: Pick<Subject, 'apiVersion' | 'parts' | 'status'>;
}

/** From the low ends of their ranges, which the server leaves to those who ask. One Service at a time may hold them. */
const [NODE_PORT, CLUSTER_IP] = [30007, '10.96.0.77'];

// Values come from small pools, so that writers often meet on a field.
const pick = (...values: any[]) => fc.constantFrom(...values);
const rarely = (usual: fc.Arbitrary<any>, odd: fc.Arbitrary<any>) =>
  fc.oneof({ arbitrary: usual, weight: 14 }, { arbitrary: odd, weight: 1 });

/** A map with `always` and about half of `members`, now and then one of them null. */
export function some(members: Record<string, fc.Arbitrary<any>>, always: Record<string, fc.Arbitrary<any>> = {}) {
  const optional = Object.entries(members).map(([key, value]) => [
    key,
    fc.option(rarely(value, pick(null)), { nil: undefined, freq: 2 }),
  ]);
  return fc
    .record({ ...always, ...Object.fromEntries(optional) })
    .map((map) => Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined)));
}

/** A list whose items rarely share their `key`. */
const items = (item: fc.Arbitrary<any>, key?: string, minLength = 0) =>
  rarely(
    fc.uniqueArray(item, { minLength, maxLength: 3, selector: (value) => (key ? value[key] : JSON.stringify(value)) }),
    fc.array(item, { maxLength: 3 }),
  );

const word = pick('a', 'b', '');
const flag = fc.boolean();
const count = pick(0, 1, 2, 5);
const words = some({ x: word, y: word, 'example.com/z': word });
const quantities = some({ cpu: pick('1', '1000m', 1, '0.5'), memory: pick('1Gi', '1024Mi', '1e9') });
const conditions = items(
  some({ reason: pick('Up', 'Down') }, { type: pick('Ready', 'Busy'), status: pick('True', 'False') }),
  'type',
);

export const metadata = some({
  labels: words,
  annotations: words,
  finalizers: rarely(pick([]), items(pick('example.com/one', 'example.com/two'))),
});

const container = some(
  {
    args: items(word),
    env: items(
      some({ value: word }, { name: pick('A', 'B', 'C') }).chain((entry) =>
        rarely(pick(entry), pick({ name: entry.name, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } })),
      ),
      'name',
    ),
    ports: items(some({ protocol: pick('TCP', 'UDP') }, { containerPort: pick(53, 80) }), 'containerPort'),
    resources: some({ requests: quantities }),
    readinessProbe: rarely(
      some({ periodSeconds: count }, { httpGet: pick({ port: 80 }) }),
      pick({ tcpSocket: { port: 80 } }),
    ),
    securityContext: some({ runAsNonRoot: flag, runAsUser: count }),
  },
  { name: pick('main', 'side'), image: pick('app:1', 'app:2', 'app') },
);

const sidecar = { name: 'init', image: 'app:1', restartPolicy: 'Always' };
const inMain = (more: object) => ({ containers: [{ name: 'main', image: 'app:1', ...more }] });
const spread = { topologyKey: 'zone', labelSelector: {}, matchLabelKeys: ['hash'] };

/** Parts of a pod spec that Kubernetes 1.34 keeps, and that 1.30 drops or does not have. */
export const NEWER_POD_PARTS = [
  { hostUsers: false },
  { resources: { limits: { memory: '1Gi' } } },
  { resources: { limits: { memory: '2Gi' } } },
  { resourceClaims: [{ name: 'gpu', resourceClaimName: 'a' }] },
  {
    resourceClaims: [{ name: 'gpu', resourceClaimName: 'b' }],
    ...inMain({ resources: { claims: [{ name: 'gpu' }] } }),
  },
  { securityContext: { supplementalGroupsPolicy: 'Strict' } },
  { securityContext: { seLinuxChangePolicy: 'Recursive', supplementalGroupsPolicy: 'Merge' } },
  { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [spread] } } },
  { hostUsers: false, ...inMain({ securityContext: { procMount: 'Unmasked' } }) },
  inMain({ resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'NotRequired' }] }),
  { initContainers: [sidecar] },
];

/** And parts that 1.34 drops or does not have. */
const OTHER_POD_PARTS = [
  { hostnameOverride: 'web' },
  { resourceClaims: [{ name: 'gpu', source: { resourceClaimName: 'a' } }] },
  {
    volumes: [{ name: 'data', image: { reference: 'data:1' } }],
    ...inMain({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }),
  },
  inMain({ lifecycle: { stopSignal: 'SIGHUP' } }),
];

const usualTemplate = some({
  metadata: some({ labels: words, annotations: words }),
  spec: some({
    containers: items(container, 'name', 1),
    serviceAccountName: word,
    nodeSelector: words,
    hostIPC: flag,
    tolerations: items(pick({ operator: 'Exists' }, { key: 'a', value: 'b' })),
    volumes: items(
      pick(
        { name: 'one', emptyDir: {} },
        { name: 'one', configMap: { name: 'c' } },
        { name: 'two', secret: { secretName: 's' } },
      ),
      'name',
    ),
  }),
});

const template = fc.oneof(
  { arbitrary: usualTemplate, weight: 2 },
  { arbitrary: fc.record({ spec: pick(...NEWER_POD_PARTS, ...OTHER_POD_PARTS) }), weight: 1 },
);

const target = pick({ type: 'AverageValue', averageValue: '1Gi' }, { type: 'Utilization', averageUtilization: 60 });
const measure = { name: 'load', selector: { matchLabels: { queue: 'a' } } };
const metric = fc.oneof(
  fc.record({ type: pick('Resource'), resource: fc.record({ name: pick('cpu', 'cpu', 'memory'), target }) }),
  pick(
    { type: 'Pods', pods: { metric: measure, target: { type: 'AverageValue', averageValue: '5' } } },
    { type: 'External', external: { metric: measure, target: { type: 'Value', value: '5' } } },
    {
      type: 'ContainerResource',
      containerResource: { name: 'cpu', container: 'main', target: { type: 'Utilization', averageUtilization: 50 } },
    },
    {
      type: 'Object',
      object: {
        describedObject: { apiVersion: 'v1', kind: 'Service', name: 'a' },
        metric: measure,
        target: { type: 'AverageValue', averageValue: '5' },
      },
    },
  ),
);
const replicaBounds = { minReplicas: pick(1, 2), maxReplicas: pick(2, 9) };

const selector = { matchLabels: { app: 'web' } };
const containers = [{ name: 'main', image: 'app:1' }];
const workload = { selector, template: { metadata: { labels: selector.matchLabels }, spec: { containers } } };
const claims = (storage: string, more = {}) => [
  {
    metadata: { name: 'data', ...more },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  },
];
const batchTemplate = { spec: { restartPolicy: 'Never', containers } };
const rule = fc.record({
  apiGroups: pick(['']),
  resources: pick(['pods'], ['pods', 'nodes']),
  verbs: pick(['get'], ['list', 'get']),
});
const backend = pick(
  { service: { name: 'a', port: { number: 80 } } },
  { service: { name: 'b', port: { name: 'http' } } },
);
const loose = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 2 }, pick(1, 'a', [], [1], [{ p: 1 }]), tie('map')),
  map: some({ p: tie('value'), q: tie('value') }),
}));

export const SUBJECTS: Subject[] = [
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    least: {},
    parts: {
      data: some({ x: word, y: word }),
      binaryData: some({ z: pick('AA==', '') }),
      immutable: rarely(pick(false), flag),
    },
  },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    least: {},
    parts: {
      data: some({ x: pick('YQ==', 'Yg==', '') }),
      stringData: some({ x: word, y: word }),
      type: rarely(pick('Opaque'), pick('example.com/own')),
    },
  },
  {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    least: {},
    parts: {
      secrets: items(fc.record({ name: pick('a', 'b') })),
      imagePullSecrets: items(fc.record({ name: pick('a', 'b') })),
      automountServiceAccountToken: flag,
    },
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    least: { spec: { ports: [{ name: 'http', port: 80 }] } },
    parts: {
      spec: some({
        type: pick('ClusterIP', 'ClusterIP', 'NodePort', 'LoadBalancer'),
        clusterIP: rarely(pick(''), pick('None', CLUSTER_IP, CLUSTER_IP)),
        selector: words,
        sessionAffinity: pick('None', 'ClientIP'),
        ports: items(
          pick(
            { name: 'http', port: 80 },
            { name: 'http', port: 80, targetPort: 'web' },
            { name: 'dns', port: 53, protocol: 'UDP' },
            { name: 'dns', port: 53, protocol: 'UDP', nodePort: NODE_PORT },
            { name: 'tls', port: 443, targetPort: 8443 },
          ),
          'name',
          1,
        ),
      }),
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    least: { spec: workload },
    parts: {
      spec: some({
        replicas: count,
        paused: flag,
        strategy: rarely(some({ rollingUpdate: some({ maxSurge: pick(1, '50%') }) }), pick({ type: 'Recreate' })),
        template,
      }),
    },
    status: some({ replicas: count, observedGeneration: count, conditions }),
  },
  {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    least: { spec: { ...workload, volumeClaimTemplates: claims('1024Mi') } },
    parts: {
      spec: some({
        volumeClaimTemplates: rarely(
          pick(claims('1Gi'), claims('1Gi', { labels: {} }), claims('1048576Ki')),
          pick(claims('8Gi')),
        ),
        replicas: count,
        updateStrategy: pick({ type: 'OnDelete' }, { type: 'RollingUpdate' }, { rollingUpdate: { partition: 1 } }),
        template,
      }),
    },
    status: some({ replicas: count, conditions }),
  },
  {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    least: { spec: workload },
    parts: { spec: some({ minReadySeconds: count, template }) },
  },
  {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    least: { spec: { schedule: '@daily', jobTemplate: { spec: { template: batchTemplate } } } },
    parts: {
      spec: some({
        schedule: pick('@daily', '0 * * * *'),
        suspend: flag,
        jobTemplate: some({ spec: some({ backoffLimit: count, template }) }),
      }),
    },
  },
  {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    least: { spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } } },
    parts: {
      spec: some({
        ...replicaBounds,
        metrics: items(metric),
        behavior: some({ scaleDown: some({ stabilizationWindowSeconds: count }) }),
      }),
    },
    status: some({
      desiredReplicas: count,
      currentMetrics: pick([
        { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: 7, averageValue: '5m' } } },
      ]),
      conditions,
    }),
    older: {
      apiVersion: 'autoscaling/v1',
      parts: { spec: some({ ...replicaBounds, targetCPUUtilizationPercentage: pick(60, 80) }) },
    },
  },
  {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    least: {},
    parts: {
      spec: some({
        minAvailable: pick(0, 1, '50%'),
        selector: some({ matchLabels: words, matchExpressions: pick([]) }),
      }),
    },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    least: { spec: { defaultBackend: { service: { name: 'a', port: { number: 80 } } } } },
    parts: {
      spec: some({
        ingressClassName: pick('a', 'b'),
        defaultBackend: backend,
        rules: items(fc.record({ host: pick('a.test', 'b.test') })),
      }),
    },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    least: {},
    parts: {
      spec: some({
        podSelector: some({ matchLabels: words }),
        policyTypes: items(pick('Ingress', 'Egress')),
        egress: items(pick({}, { to: [] }, { ports: [{ port: 53 }] })),
      }),
    },
  },
  { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', least: {}, parts: { rules: items(rule) } },
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    least: { roleRef: { kind: 'ClusterRole', name: 'view' } },
    parts: {
      subjects: items(fc.record({ kind: pick('User', 'ServiceAccount'), name: pick('a', 'b') })),
      roleRef: fc.record({ kind: pick('ClusterRole'), name: rarely(pick('view'), pick('edit')) }),
    },
  },
  {
    apiVersion: `${GROUP}/v1`,
    kind: 'Orchard',
    least: {},
    parts: {
      spec: some({
        rows: rarely(count, pick(-1, 2n ** 53n + 1n, 1.5, '1')),
        soil: rarely(pick('clay', 'loam'), pick('sand')),
        keeper: rarely(pick('ann', 'bo'), pick('Ann', 'annabel')),
        gate: rarely(pick(1, '1'), flag),
        trees: items(
          some({ stock: pick('m9', 'm26'), age: count, care: words }, { name: pick('cox', 'gala', 'fuji') }),
          'name',
        ),
        pests: items(pick('moth', 'scab', 'wasp')),
        harvests: items(some({ year: count, crates: count })),
        fence: some({ height: count, wire: flag }),
        water: rarely(some({ from: word }, { litres: count }), some({ from: word, stray: word })),
        prices: some({ cox: some({ low: count, high: count }), gala: some({ low: count }) }),
      }),
    },
    status: some({ rows: count, conditions: items(some({ status: word }, { type: pick('Ripe', 'Dry') }), 'type') }),
  },
  {
    apiVersion: `${GROUP}/v1`,
    kind: 'Almanac',
    least: {},
    parts: {
      spec: some({
        notes: loose.map,
        anything: loose.value,
        partly: some({ known: some({ page: count, stray: word }), other: loose.value }),
        hollow: some({ stray: word }),
        template: some(
          { metadata: some({ name: pick('a', 'b'), labels: words }), spec: loose.map },
          { apiVersion: pick('v1'), kind: pick('Leaf') },
        ),
      }),
      status: loose.map,
    },
  },
];

export const DEFINITIONS = [ORCHARD, ALMANAC];

const registry = new Registry(DEFINITIONS);
export const typeOf = ({ apiVersion, kind }: Subject) => registry.byKind(apiVersion, kind)!;
