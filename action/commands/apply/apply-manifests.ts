import { setTimeout as sleep } from 'node:timers/promises';
import { customKindOf } from '../../../shared/apiserver/custom/definition.ts';
import { CRD, kindKey, NAMESPACE, refKey, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import { type Schema, SCHEMALESS } from '../../../shared/apiserver/schema/schema.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import type { PlanOptions } from '../../../shared/release/options.ts';
import type { Release } from '../../../shared/release/release.ts';
import { DEFAULT_MANAGER } from '../../../shared/tools/fieldgate.ts';
import { stagesOf } from '../../../shared/tools/order.ts';
import { type JsonObject, stringIn, withIn } from '../../../shared/value/json.ts';
import { definitionPath, kindsOf, resourcePath, type ServedKind } from '../../cluster/kube/discovery.ts';
import { KubeRefusal, type KubeServer, tolerating } from '../../cluster/kube/kube-api.ts';
import { type Applied, applyObject } from './apply-object.ts';

export interface ApplyResult {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly outcome: Applied['outcome'] | 'deleted' | 'failed';
  /** Why it failed, or what else a person should know. */
  readonly remark?: string;
}

/** How long a CRD that was just applied may take to be served. */
const ESTABLISH = { attempts: 150, waitMs: 200 };

/** Applies Namespaces and CRDs, and then the rest in the order given. An object that is refused does not stop the others. */
export async function* applyManifests(
  releases: readonly Release[],
  server: KubeServer,
  dryRun: boolean,
): AsyncGenerator<ApplyResult> {
  const all = releases.flatMap(({ manifests, options }) =>
    manifests.map((manifest) => ({ ref: refOf(manifest.object), manifest, options })),
  );
  const run = new ApplyRun(server, dryRun);
  for (const { manifest, options } of stagesOf('fieldgate', all).flat()) {
    yield await run.apply(manifest, options);
  }
}

class ApplyRun {
  readonly #server: KubeServer;
  readonly #dryRun: boolean;
  readonly #served = new Map<string, readonly ServedKind[]>();
  /** The kinds whose CRDs this run has applied. */
  readonly #defined = new Set<string>();
  readonly #created = new Set<string>();

  constructor(server: KubeServer, dryRun: boolean) {
    this.#server = server;
    this.#dryRun = dryRun;
  }

  async apply({ object, unknownValues = [] }: Manifest, options: PlanOptions): Promise<ApplyResult> {
    let ref = refOf(object);
    const failed = (remark: string): ApplyResult => ({ ...ref, outcome: 'failed', remark });
    const untested = (what: string): ApplyResult => ({
      ...ref,
      outcome: 'created',
      remark: `not validated, since its ${what} is new`,
    });
    if (unknownValues[0]) return failed(`it holds a value that is not settled: ${unknownValues[0].reason}`);
    if (!ref.name) return failed('an apply needs "metadata.name"');
    try {
      const kind = await this.#kindOf(object);
      if (!kind && this.#dryRun && this.#defined.has(kindKey(ref))) return untested('CRD');
      if (!kind)
        return failed(`the cluster has no kind ${ref.kind} in ${stringIn(object, 'apiVersion') ?? 'any version'}`);
      ref = { ...ref, namespace: kind.namespaced ? ref.namespace || (options.namespace ?? 'default') : '' };
      if (this.#dryRun && this.#created.has(refKey({ ...NAMESPACE, namespace: '', name: ref.namespace })))
        return untested('Namespace');

      const { outcome, ceded } = await applyObject(
        withIn(object, ['metadata', 'namespace'], ref.namespace || undefined),
        { server: this.#server, path: resourcePath(kind, ref.namespace, ref.name), schema: () => this.#schemaOf(kind) },
        {
          manager: options.fieldManager ?? DEFAULT_MANAGER,
          force: options.forceConflicts ?? false,
          cede: options.cede ?? [],
          dryRun: this.#dryRun,
        },
      );
      if (outcome === 'created') this.#created.add(refKey(ref));
      if (sameKind(ref, CRD)) this.#defined.add(kindKey(customKindOf(object)));
      return { ...ref, outcome, ...(ceded.length > 0 && { remark: `ceded ${ceded.join(', ')}` }) };
    } catch (error) {
      if (!(error instanceof KubeRefusal) || error.status.code === 401) throw error;
      return failed(error.status.message);
    }
  }

  async #kindOf(object: JsonObject): Promise<ServedKind | undefined> {
    const apiVersion = stringIn(object, 'apiVersion');
    if (!apiVersion) return undefined;
    const find = (): ServedKind | undefined => this.#served.get(apiVersion)?.find(({ kind }) => kind === object.kind);
    const attempts = !this.#dryRun && this.#defined.has(kindKey(refOf(object))) ? ESTABLISH.attempts : 1;
    for (let attempt = 1; attempt <= attempts && !find(); attempt += 1) {
      if (attempt > 1) await sleep(ESTABLISH.waitMs);
      this.#served.set(apiVersion, (await tolerating(kindsOf(this.#server, apiVersion), 404)) ?? []);
    }
    // Waiting once for a kind is enough.
    if (!this.#dryRun && !find()) this.#defined.delete(kindKey(refOf(object)));
    return find();
  }

  async #schemaOf(kind: ServedKind): Promise<Schema> {
    const { Registry } = await import('../../../shared/apiserver/api/registry.ts');
    const type =
      new Registry().byKind(kind.apiVersion, kind.kind) ??
      new Registry([await this.#server.get(definitionPath(kind))]).byKind(kind.apiVersion, kind.kind);
    return type?.schema ?? SCHEMALESS;
  }
}
