/** Objects that need one another, and short ways to read what a change to them breaks. */
import { plan } from '../../shared/plan.ts';
import type { Report } from '../../shared/release/report/report.ts';
import { inGroup, worldOf } from './admission.ts';
import { core, manifestsOf, NOW, releasesOf } from './world.ts';

const customs = new WeakSet();

export function custom(group: string, kind: string, name: string, spec: any = {}, metadata: any = {}): any {
  const object = inGroup(group)(kind, name, { metadata, spec });
  customs.add(object);
  return object;
}

/** A CRD that lets any object of the example's kind through. */
export function definitionOf({ apiVersion, kind }: any, scope = 'Namespaced'): any {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, a test' } },
    spec: { group, scope, names: { kind, plural }, versions: [{ name, served: true, storage: true, schema }] },
  };
}

export const app = (name: string, container: any = {}, pod: any = {}, spec: any = {}, labels: any = {}) =>
  inGroup('apps')('Deployment', name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name, ...labels } },
        spec: { containers: [{ name: 'app', image: `${name}:1`, ...container }], ...pod },
      },
      ...spec,
    },
  });

export const job = (name: string, container: any = {}, pod: any = {}, metadata: any = {}) =>
  inGroup('batch')('Job', name, {
    metadata,
    spec: {
      template: {
        spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'job:1', ...container }], ...pod },
      },
    },
  });

export const readsKey = (kind: 'configMap' | 'secret', name: string, key: string, rest = {}) => ({
  env: [{ name: 'VALUE', valueFrom: { [`${kind}KeyRef`]: { name, key, ...rest } } }],
});

/** A container's part, and its Pod's. */
export const mounts = (source: any, mount = {}): [any, any] => [
  { volumeMounts: [{ name: 'files', mountPath: '/files', ...mount }] },
  { volumes: [{ name: 'files', ...source }] },
];

export const service = (name: string, selector: any, port: any = {}, metadata: any = {}) =>
  core('Service', name, { metadata, spec: { selector, ports: [{ port: 80, ...port }] } });

export function entitled(account: string, resources: string[], verbs: string[]) {
  const rbac = inGroup('rbac.authorization.k8s.io');
  return [
    core('ServiceAccount', account),
    rbac('Role', account, { rules: [{ apiGroups: [''], resources, verbs }] }),
    rbac('RoleBinding', account, {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: account },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace: 'default' }],
    }),
  ];
}

interface Change {
  /** Live, and in no release. */
  readonly live?: any[];
  /** Live too. */
  readonly base?: any[];
  readonly head?: any[];
  readonly options?: any;
  /** A kind that the live data leaves out. */
  readonly unsynced?: string;
  readonly others?: any[];
}

/** Custom kinds get their CRDs. */
export function forecast({ live = [], base = [], head = [], options, unsynced, others = [] }: Change) {
  const kinds = [...live, ...base, ...head].filter((each) => customs.has(each));
  const whole = worldOf(...kinds.map((each) => definitionOf(each)), ...live, ...base).source;
  const source: any = whole.staleAfter(60);
  const { read, list } = source;
  source.list = async (kind: any) => (kind.kind === unsynced ? [] : list(kind));
  source.read = async (refs: any[]) =>
    (await read(refs)).map((found: any, index: number) =>
      refs[index].kind === unsynced ? { state: 'skipped', reason: `${unsynced}s are not synced` } : found,
    );
  const release = {
    options: { deployer: 'ssa', fieldManager: 'gitops', prune: true, ...options },
    manifests: manifestsOf(head),
    base: manifestsOf(base),
  };
  return plan({ now: NOW, ...releasesOf(release, ...others) }, source);
}

/** Each consequence, after the kind and name of the object that it stands on. A certain one starts with `!`. */
export const consequencesIn = ({ objects }: Report) =>
  objects.flatMap(({ kind, name, warnings }) =>
    warnings
      .filter(({ code }) => code === 'missing-reference' || code === 'selects-nothing')
      .map(({ certain, message }) => `${certain ? '!' : '?'} ${kind} ${name}: ${message}`),
  );

export const consequences = async (change: Change) => consequencesIn(await forecast(change));

/** Only whether each is certain, and on what it stands. */
export const verdicts = async (change: Change) => (await consequences(change)).map((each) => each.split(':')[0]);
