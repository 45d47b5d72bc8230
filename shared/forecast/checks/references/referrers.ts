// The references that an edit could break, wherever they stand.
import {
  type GroupKind,
  kindKey,
  NAMESPACE,
  type ObjectRef,
  refOf,
  sameKind,
  SECRET,
  splitApiVersion,
} from '../../../apiserver/meta/object-ref.ts';
import {
  CLAIM,
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  MUTATING_WEBHOOKS,
  RBAC_GROUP,
  ROLE_BINDING,
  SERVICE,
  VALIDATING_WEBHOOKS,
} from '../../../cluster/admission/kinds.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import type { ObjectPattern } from '../../../release/options.ts';
import { matchesObject } from '../../../release/patterns.ts';
import { groupedBy } from '../../../value/grouping.ts';
import { getIn, type JsonObject, objectsIn, scalarsIn, stringIn } from '../../../value/json.ts';
import type { RehearsedChange } from '../check.ts';
import type { Edit, References } from '../graph/graph.ts';
import {
  API_SERVICE,
  AUTOSCALER,
  CONFIG_MAP,
  INGRESS,
  isCustom,
  REFERENCE_GRANT,
  ROUTES,
  SCALED_OBJECT,
  SERVICE_ACCOUNT,
  WORKLOAD_KINDS,
} from '../graph/kinds.ts';
import { type Reference, referencesOf, referencesTo } from '../graph/references.ts';
import { keysOf, type Targets } from './targets.ts';

const POD_NEEDS = [CONFIG_MAP, SECRET, SERVICE_ACCOUNT, CLAIM];
const CALLERS = [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, API_SERVICE];
const SERVES_TLS = /443$|https|tls|webhook|conver/;

export class Referrers {
  readonly #change: RehearsedChange;
  readonly #targets: Targets;
  #converted: Promise<References> | undefined;

  constructor(change: RehearsedChange, targets: Targets) {
    this.#change = change;
    this.#targets = targets;
  }

  /** The references, after the change, to what this edit may take away. */
  async atRiskFrom(edit: Edit): Promise<References> {
    const found = await Promise.all(
      this.#takenBy(edit).map(async (taken) => {
        const lists = await Promise.all(this.#search(taken, edit));
        const references = lists.flatMap((each) => matching(taken, each.references));
        return { references, gap: lists.find(({ gap }) => gap)?.gap };
      }),
    );
    return { references: found.flatMap(({ references }) => references), gap: found.find(({ gap }) => gap)?.gap };
  }

  #takenBy({ ref, before, after }: Edit): ObjectPattern[] {
    if (!before) return [];
    const { makers } = this.#targets;
    const { namespace } = ref;
    if (sameKind(ref, REFERENCE_GRANT)) return [{ kind: SERVICE.kind, namespace }];
    if (sameKind(ref, NAMESPACE)) return after ? [] : [{ kind: SERVICE.kind, namespace: ref.name }];
    const staying = after ? makers.productsOf(after) : [];
    const products = makers
      .productsOf(before)
      .filter((product) => !staying.some((each) => JSON.stringify(each) === JSON.stringify(product)))
      .filter(({ isDoubtful, isOwned, namespace }) => !isDoubtful && (isOwned || namespace !== '*'))
      .map(({ kind, name, namespace }) => ({ kind, name, namespace }));
    if (after) return [...products, ...(losesPart(ref, before, after) ? [ref] : [])];
    // What a custom resource owns goes with it.
    const owned = isCustom(ref) && namespace ? [...POD_NEEDS, SERVICE].map(({ kind }) => ({ kind, namespace })) : [];
    return [ref, ...products, ...owned];
  }

  #search({ group = '', kind = '', namespace = '' }: ObjectPattern, edit: Edit): Promise<References>[] {
    const [taken, scope] = [{ group, kind }, namespace === '*' ? '' : namespace];
    if (POD_NEEDS.some((each) => sameKind(each, taken))) return [this.#among(WORKLOAD_KINDS, scope)];
    if (sameKind(taken, SERVICE)) {
      const mayConvert = sameKind(edit.ref, NAMESPACE) || (sameKind(edit.ref, SERVICE) && servesTls(edit.before));
      return [
        this.#among([INGRESS, ...ROUTES], scope),
        this.#among(CALLERS, ''),
        this.#routesInto(scope),
        ...(mayConvert ? [(this.#converted ??= this.#conversions())] : []),
      ];
    }
    if (sameKind(taken, CLUSTER_ROLE)) return [this.#among([CLUSTER_ROLE_BINDING, ROLE_BINDING], '')];
    if (group === RBAC_GROUP && kind === 'Role') return [this.#among([ROLE_BINDING], scope)];
    const scales = WORKLOAD_KINDS.some((each) => sameKind(each, taken)) || getIn(edit.before, 'spec', 'replicas');
    return scales && scope ? [this.#among([AUTOSCALER, SCALED_OBJECT], scope)] : [];
  }

  #among(kinds: readonly GroupKind[], namespace: string): Promise<References> {
    return this.#change.graph.referencesIn(kinds, namespace, 'after');
  }

  /** Only the namespaces that a grant let in can have routes that worked. */
  async #routesInto(namespace: string): Promise<References> {
    const { objects, gap } = await this.#change.graph.list([REFERENCE_GRANT], namespace, 'before');
    const others = objects
      .flatMap((grant) => objectsIn(grant, 'spec', 'from'))
      .flatMap((from) => stringIn(from, 'namespace') ?? []);
    const lists = await Promise.all([...new Set(others)].map((other) => this.#among(ROUTES, other)));
    return {
      references: lists.flatMap(({ references }) => references),
      gap: gap ?? lists.find((each) => each.gap)?.gap,
    };
  }

  /** CRDs are large, so only those with several versions are read. */
  async #conversions(): Promise<References> {
    const { graph, admission } = this.#change;
    const { source } = admission.surroundings.cluster;
    const served = ((await source.server?.())?.apis ?? []).flatMap(({ apiVersion, kinds }) =>
      kinds.map(({ kind }) => ({ group: splitApiVersion(apiVersion).group, kind })),
    );
    const wanted = [...groupedBy(served, kindKey).values()]
      .filter((versions) => versions.length > 1 && isCustom(versions[0]))
      .map(([kind]) => kind);
    const lookups = wanted.length > 0 ? await source.definitions(wanted) : [];
    const definitions = lookups.flatMap((lookup) => {
      const live = objectOf(lookup);
      const next = live && (graph.editOf(refOf(live)) ?? { after: live }).after;
      return next ? [next] : [];
    });
    return { references: definitions.flatMap(referencesOf), gap: lookups.find((each) => 'reason' in each)?.reason };
  }
}

function matching(taken: ObjectPattern, among: readonly Reference[]): readonly Reference[] {
  const { group = '', kind = '', namespace = '', name = '*' } = taken;
  if (`${namespace}${name}`.includes('*')) return among.filter(({ to }) => matchesObject(taken, to));
  return referencesTo({ group, kind, namespace, name }, among);
}

function losesPart(ref: ObjectRef, before: JsonObject, after: JsonObject): boolean {
  const partsOf = (object: JsonObject): string[] =>
    sameKind(ref, SERVICE)
      ? objectsIn(object, 'spec', 'ports').flatMap(({ name = null, port = null }) => scalarsIn([name, port]))
      : [...keysOf(object), ...keysOf(object, 'env').map((key) => `env ${key}`)];
  const left = new Set(partsOf(after));
  return (
    [SERVICE, CONFIG_MAP, SECRET].some((kind) => sameKind(ref, kind)) && partsOf(before).some((part) => !left.has(part))
  );
}

function servesTls(service: JsonObject | undefined): boolean {
  const words = [refOf(service ?? {}).name, ...scalarsIn(getIn(service, 'spec', 'ports'))];
  return words.some((word) => SERVES_TLS.test(word));
}
