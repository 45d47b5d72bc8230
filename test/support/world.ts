/** An in-memory cluster and example manifests, for tests of plan(). */
import { CRD, refKey, refOf, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../shared/apiserver/api/registry.ts';
import { write } from '../../shared/apiserver/api/write.ts';
import { Snapshot } from '../../shared/release/live/snapshot.ts';
import { clientSideApply } from '../../shared/apiserver/patch/three-way.ts';
import type { PlanOptions } from '../../shared/release/options.ts';
import type { LiveSource } from '../../shared/release/live/live-source.ts';
import { plan } from '../../shared/plan.ts';
import type { ObjectReport } from '../../shared/release/report/report.ts';
import { widgetDefinition as definitionWith } from './widget.ts';
import { configuredId, type Releases } from '../../shared/release/release.ts';

export const NOW = '2026-03-01T12:00:00Z';
export const IMAGE = '.spec.template.spec.containers[name="app"].image';
export const env = (name: string) => `.spec.template.spec.containers[name="app"].env[name="${name}"]`;

export function deployment({ image = 'nginx:1.25', container = {}, metadata = {}, ...spec }: any = {}): any {
  return JSON.parse(
    JSON.stringify({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web', ...metadata },
      spec: {
        replicas: 3,
        selector: { matchLabels: { app: 'web' } },
        template: {
          metadata: { labels: { app: spec.selector?.matchLabels.app ?? 'web' } },
          spec: { containers: [{ name: 'app', image, ...container }] },
        },
        ...spec,
      },
    }),
  );
}

export const core = (kind: string, name: string, { metadata, ...rest }: any = {}): any => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const widget = (spec: any, metadata = {}): any => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name: 'w', ...metadata },
  spec,
});

export function widgetDefinition(spec: any = { 'x-kubernetes-preserve-unknown-fields': true }): any {
  return definitionWith({ type: 'object', properties: { spec: { type: 'object', ...spec } } });
}

export function withMetadata(object: any, { labels, annotations }: any): any {
  const { metadata } = object;
  return {
    ...object,
    metadata: {
      ...metadata,
      ...(labels && { labels: { ...metadata.labels, ...labels } }),
      ...(annotations && { annotations: { ...metadata.annotations, ...annotations } }),
    },
  };
}

/** The patch that `kubectl set image` or `kubectl set env` sends. */
export const containerPatch = (fields: any): any => ({
  spec: { template: { spec: { containers: [{ name: 'app', ...fields }] } } },
});

export const manifestsOf = (objects: any) => [objects].flat().map((each) => (each.object ? each : { object: each }));

export const codesOf = ({ warnings }: ObjectReport) => warnings.map(({ code }) => code);

export const findingsIn = ({ conflicts, overwrites, changes, drift, warnings }: ObjectReport) => [
  ...conflicts,
  ...overwrites,
  ...changes,
  ...drift,
  ...warnings,
];

/** Each argument is one release: its options, and its `manifests`, `base` and `definitions`. */
export function releasesOf(...releases: any[]): Releases {
  const named = releases.map((release, index) => ({ ...release, id: configuredId(release.options, `r${index}`) }));
  const base = named.filter(({ base }) => base).map(({ id, options, base }) => ({ id, options, manifests: base }));
  return { head: named, base: base.length > 0 ? base : undefined };
}

export class World {
  readonly objects = new Map<string, any>();
  complete = true;

  apply(body: any, manager = 'gitops', force = false) {
    return this.#write(body, manager, () => ({ verb: 'apply', body, force }));
  }

  create(body: any, manager: string) {
    return this.#write(body, manager, () => ({ verb: 'create', body }));
  }

  applyClientSide(body: any, manager = 'kubectl-client-side-apply') {
    return this.#write(body, manager, (type, live) => clientSideApply(type, body, live));
  }

  patch(target: any, body: any, manager: string) {
    const patchType = (type: any) => (type.definition ? 'merge' : 'strategic');
    return this.#write(target, manager, (type) => ({ verb: 'patch', patchType: patchType(type), body }));
  }

  scale(replicas: number, manager = 'kube-controller-manager') {
    const request = { verb: 'patch', patchType: 'merge', body: { spec: { replicas } }, subresource: 'scale' };
    return this.#write(deployment(), manager, () => request);
  }

  setImage(image: string) {
    return this.patch(deployment(), containerPatch({ image }), 'kubectl-set');
  }

  setEnv(name: string, value: string, manager = 'kubectl-set') {
    return this.patch(deployment(), containerPatch({ env: [{ name, value }] }), manager);
  }

  get source() {
    return new Snapshot(this.objects.values(), { complete: this.complete, takenAt: NOW, now: NOW });
  }

  async plan(...releases: any[]) {
    return (await plan({ now: NOW, ...releasesOf(...releases) }, this.source)).objects;
  }

  /** The entries for a change from `base` to `head`. The default deployer is a plain apply as `gitops`. */
  checkAll(head: any, base?: any, options: PlanOptions = {}) {
    const defaults = options.deployer ? {} : ({ deployer: 'ssa', fieldManager: 'gitops' } as const);
    const target = { options: { ...defaults, ...options }, manifests: manifestsOf(head) };
    return this.plan({ ...target, base: base && manifestsOf(base) });
  }

  async check(head: any, base?: any, options?: PlanOptions) {
    return (await this.checkAll(head, base, options))[0] as ObjectReport;
  }

  #write(target: any, manager: string, verb: (type: any, live: any) => any) {
    const definitions = [...this.objects.values()].filter((object) => sameKind(refOf(object), CRD));
    const type = new Registry(definitions).byKind(target.apiVersion, target.kind)!;
    const ref = { ...refOf(target), namespace: type.namespaced ? (target.metadata.namespace ?? 'default') : '' };
    const live = this.objects.get(refKey(ref));
    const request = { ...verb(type, live), namespace: ref.namespace, name: ref.name, manager };
    const { object } = write(type, live, request, { now: NOW, uid: 'uid-1', resourceVersion: '1' });
    this.objects.set(refKey(ref), object);
    return this;
  }
}

/** One cluster, as a check is given it. */
export const sourcesOf = (source: LiveSource) => ({
  open: async () => source,
  mirrors: async () => ({ clusters: [] }),
});
