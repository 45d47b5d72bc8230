import { type GroupKind, NAMESPACE, type ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { JsonObject } from '../../value/json.ts';
import type { ClusterReader } from '../cluster-reader.ts';
import type { Cluster } from '../cluster.ts';
import type { Questions } from './asking/questions.ts';
import { Rewrites } from './asking/rewrites.ts';
import type { QuotaLedger } from './quota-ledger.ts';
import type { Remark } from './request.ts';

/** Who sends a request. */
export interface User {
  readonly name: string;
  readonly groups: readonly string[];
}

/** What all the reviews of one rehearsal share. */
export interface Surroundings {
  readonly cluster: Cluster;
  readonly objects: ClusterReader;
  readonly ledger: QuotaLedger;
  /** Of the server's Kubernetes version. */
  readonly minor: number;
  readonly now: string;
  /** Set where webhooks are asked. */
  readonly questions?: Questions;
}

/** One object's way through admission: what the plug-ins may ask, and what they could not settle. */
export class Review {
  /** By kind, why a deciding object may be hidden. */
  readonly gaps = new Map<string, string>();
  readonly rewrites = new Rewrites();
  readonly unknownMutators = new Set<string>();
  readonly #remarks = new Map<string, Remark>();

  constructor(
    readonly surroundings: Surroundings,
    /** Left out where nobody has named the deployer's user. */
    readonly user?: User,
    readonly isDryRun = false,
    /** The deployer's field manager. */
    readonly manager?: string,
  ) {}

  get remarks(): Remark[] {
    return [...this.#remarks.values()];
  }

  /** A deployer may send several requests, so what is said twice counts once. */
  remark(remark: Remark): void {
    this.#remarks.set(JSON.stringify([remark.warning?.message, remark.warning?.path, remark.unchecked]), remark);
  }

  list(kind: GroupKind, namespace = ''): readonly JsonObject[] {
    this.seesAll(kind, namespace);
    return this.surroundings.objects.list(kind, namespace);
  }

  seesAll(kind: GroupKind, namespace = ''): boolean {
    const gap = this.surroundings.objects.gapIn(kind, namespace);
    if (gap !== undefined) this.gaps.set(kind.kind, gap);
    return gap === undefined;
  }

  get(ref: ObjectRef): JsonObject | 'absent' | 'hidden' {
    const found = this.surroundings.objects.get(ref);
    if (!('reason' in found)) return found.state === 'present' ? found.object : 'absent';
    this.gaps.set(ref.kind, found.reason);
    return 'hidden';
  }

  /** Undefined if it is hidden, or missing. */
  namespace(name: string): JsonObject | undefined {
    const found = this.surroundings.cluster.namespace(name);
    if ('reason' in found) this.gaps.set(NAMESPACE.kind, found.reason);
    return found.state === 'present' ? found.object : undefined;
  }
}
