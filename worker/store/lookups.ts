import { type GroupKind, kindKey, type ObjectRef } from '../../shared/apiserver/meta/object-ref.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { type Coverage, CoverageRule } from '../../shared/release/live/coverage.ts';
import type { Lookup } from '../../shared/release/live/live-source.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import type { Entry, Head } from './records.ts';
import { beingRestored, noSuchCluster } from './refusals.ts';

export interface Asker {
  readonly cluster: string;
  readonly staleAfterSeconds: number;
}

export interface Grounds {
  /** Left out if the cluster does not exist. */
  readonly head: Pick<Head, 'mode' | 'restore'> | undefined;
  readonly coverageOf: (kind: GroupKind) => Coverage;
  readonly holdsAnyIn: (namespace: string) => boolean;
}

/** Says, for one call to a catalog, what its entries prove. An object that it holds is left unread, as `{}`. */
export class Lookups {
  readonly #grounds: Grounds;
  readonly #asker: Asker;
  readonly #now = timestamp(Date.now());
  readonly #rules = new Map<string, CoverageRule>();

  constructor(grounds: Grounds, asker: Asker) {
    this.#grounds = grounds;
    this.#asker = asker;
  }

  get oldest(): string | undefined {
    return earliest([...this.#rules.values()].map(({ oldest }) => oldest));
  }

  of(ref: ObjectRef, entry?: Entry): Lookup {
    const { head, holdsAnyIn } = this.#grounds;
    const { cluster } = this.#asker;
    if (!head) return { state: 'unknown', cause: 'uncovered', reason: noSuchCluster(cluster).message };
    if (head.restore?.finished === false)
      return { state: 'unknown', cause: 'uncovered', reason: beingRestored(cluster) };
    if (entry?.version.doubt) return { state: 'unknown', cause: 'stale', reason: entry.version.doubt.reason };
    return this.#ruleFor(ref, head.mode === 'standalone').lookUp(ref, entry?.exists ? {} : undefined, {
      storedAt: entry?.seenAt,
      get namespaceInUse() {
        return ref.kind === 'Namespace' && holdsAnyIn(ref.name);
      },
    });
  }

  #ruleFor(kind: GroupKind, isOwnTruth: boolean): CoverageRule {
    const now = this.#now;
    return keptIn(this.#rules, kindKey(kind), () => {
      const coverage = isOwnTruth ? { listings: [], completeAt: now } : this.#grounds.coverageOf(kind);
      return new CoverageRule(coverage, { now, staleAfterSeconds: this.#asker.staleAfterSeconds });
    });
  }
}

/** Times that the Worker wrote, whose text sorts as they do. */
export function earliest(times: readonly (string | undefined)[]): string | undefined {
  return times.filter((time) => time !== undefined).sort()[0];
}
