import {
  CRD,
  type GroupKind,
  kindKey,
  NAMESPACE,
  SECRET,
  sameKind,
} from '../../../shared/apiserver/meta/object-ref.ts';
import { NODE, POD } from '../../../shared/cluster/admission/kinds.ts';
import type { ListingClaim } from '../../../shared/protocol/sync.ts';
import { CannotRun } from '../../system/cannot-run.ts';
import { isCalled, type KindNames } from '../../cluster/kube/discovery.ts';

export interface FilterOptions {
  /** Only these kinds, by any name that kubectl knows. `all` stands for those that are synced by default. */
  readonly kinds?: readonly string[];
  readonly excludeKinds?: readonly string[];
  /** Of namespaced kinds, only the objects in these. */
  readonly namespaces?: readonly string[];
  readonly secrets?: boolean;
}

/** Controllers make these, and change them all the time. */
export const CHURNING_KINDS: readonly GroupKind[] = [
  { group: '', kind: 'Pod' },
  { group: '', kind: 'Event' },
  { group: 'events.k8s.io', kind: 'Event' },
  { group: 'coordination.k8s.io', kind: 'Lease' },
  { group: 'discovery.k8s.io', kind: 'EndpointSlice' },
  { group: 'apps', kind: 'ReplicaSet' },
];

const ALL = 'all';
const SECRETS_SKIPPED: ListingClaim = {
  ...SECRET,
  namespace: '',
  state: 'skipped',
  reason: 'Secrets are not synced; give sync --secrets to compare them by digest',
};

/** Which objects a sync is about. It leaves the rest of the mirror, and of its coverage, as it finds them. */
export class Filter {
  readonly #options: Required<FilterOptions>;
  readonly #leftOutByDefault: ReadonlySet<string>;

  constructor(options: FilterOptions, leftOutByDefault: readonly GroupKind[] = []) {
    const { kinds = [ALL], excludeKinds = [], namespaces = [], secrets = false } = options;
    this.#options = { kinds, excludeKinds, namespaces: [...new Set(namespaces)], secrets };
    this.#leftOutByDefault = new Set(leftOutByDefault.map(kindKey));
  }

  /** Whether every kind is either synced or said to be left out. */
  get spansAllKinds(): boolean {
    return this.#options.kinds.includes(ALL);
  }

  get spansCluster(): boolean {
    return this.spansAllKinds && this.#options.namespaces.length === 0;
  }

  /** A misspelt name would silently sync too little, or too much. */
  requireKnown(known: readonly KindNames[]): void {
    const { kinds, excludeKinds, secrets } = this.#options;
    for (const name of [...kinds.filter((each) => each !== ALL), ...excludeKinds]) {
      const meant = known.filter((kind) => isCalled(kind, name));
      if (meant.length === 0) throw new CannotRun(`the cluster has no kind called "${name}"`);
      if (!secrets && kinds.includes(name) && meant.every((kind) => sameKind(kind, SECRET))) {
        throw new CannotRun('Secrets are synced only with --secrets');
      }
    }
  }

  takes(kind: KindNames): boolean {
    const { kinds, excludeKinds, secrets } = this.#options;
    if (excludeKinds.some((name) => isCalled(kind, name))) return false;
    if (sameKind(kind, SECRET)) return secrets;
    // No other object can be judged without these.
    if (sameKind(kind, CRD) || sameKind(kind, NAMESPACE)) return true;
    return kinds.some((name) => (name === ALL ? !this.#leftOutByDefault.has(kindKey(kind)) : isCalled(kind, name)));
  }

  /** The kind Pod, if this sync is to sum up what the Pods on each Node request. */
  podsToSum<T extends KindNames>(known: readonly T[]): T | undefined {
    const { namespaces, excludeKinds } = this.#options;
    if (namespaces.length > 0 || !known.some((kind) => sameKind(kind, NODE) && this.takes(kind))) return undefined;
    return known.find((kind) => sameKind(kind, POD) && !excludeKinds.some((name) => isCalled(kind, name)));
  }

  /** An empty namespace is that of a cluster-scoped object. */
  takesNamespace(namespace: string): boolean {
    const { namespaces } = this.#options;
    return namespace === '' || namespaces.length === 0 || namespaces.includes(namespace);
  }

  /** Where a kind is listed. An empty namespace means everywhere. */
  namespacesOf({ namespaced }: { readonly namespaced: boolean }): readonly string[] {
    return namespaced && this.#options.namespaces.length > 0 ? this.#options.namespaces : [''];
  }

  /** Tells reports why those of `known` that are left out are so. */
  omissions(known: readonly KindNames[]): ListingClaim[] {
    const { secrets } = this.#options;
    const leftOut = known.filter((kind) => !this.takes(kind) && (secrets || !sameKind(kind, SECRET)));
    const excluded = (this.spansAllKinds ? leftOut : []).map(({ group, kind, plural }): ListingClaim => {
      const remedy = this.#leftOutByDefault.has(kindKey({ group, kind })) ? `; add them with --kind all,${plural}` : '';
      return {
        group,
        kind,
        namespace: '',
        state: 'excluded',
        reason: `sync leaves out objects of kind ${kind}${remedy}`,
      };
    });
    return secrets ? excluded : [...excluded, SECRETS_SKIPPED];
  }
}
