import { namespaceRef, type ObjectRef } from '../apiserver/meta/object-ref.ts';
import type { Coverage, Listing } from '../release/live/coverage.ts';
import type { JsonObject } from '../value/json.ts';

/** A cluster is known by the uid of this Namespace, which cannot be deleted. */
export const CLUSTER_IDENTITY = namespaceRef('kube-system');

/** The body of `POST /sync`, whose parts take effect in this order. A plain `List` is one with `items` alone. */
export interface SyncRequest {
  readonly items?: readonly JsonObject[];
  readonly doubted?: readonly Doubted[];
  readonly deleted?: readonly Deletion[];
  /** Sent once all that a listing found is uploaded, and again as a heartbeat. */
  readonly listings?: readonly ListingClaim[];
  /** Says that, this long ago, the cluster had no objects of any kind that `listings` does not name. */
  readonly completeAgeSeconds?: number;
  readonly mark?: Mark;
  /** The uid of kube-system where the data comes from. A mirror of another cluster answers 409. */
  readonly clusterUid?: string;
  /** Given if the cluster itself was asked. A `listing` began after `mark` was read, so it is later than all up to that. */
  readonly source?: 'listing' | 'watch';
  /** How old `items` are. It dates those that the mirror has already. */
  readonly ageSeconds?: number;
}

/**
 * `unstorable`: the Worker cannot take it. `foreign`: a sync of another cluster wrote it. A dump that may be older than
 * the mirror lacked it (`missing`), or had it although the mirror knew it to be gone (`reappeared`).
 */
export const DOUBT_CAUSES = ['unstorable', 'foreign', 'missing', 'reappeared'] as const;

/** Why the mirror cannot speak for one object. It is `unknown` until a sync stores or removes it. */
export interface Doubt {
  readonly cause: (typeof DOUBT_CAUSES)[number];
  readonly reason: string;
}

export interface Doubted extends StoredVersion {
  readonly doubt: Doubt;
}

export interface Deletion extends ObjectRef {
  readonly uid?: string;
  /** The version at which the object was seen to be gone or, failing that, the last that it had. */
  readonly resourceVersion?: string;
}

/** Ages travel in place of times, so that the two clocks need not agree. */
export interface ListingClaim extends Omit<Listing, 'at'> {
  readonly ageSeconds?: number;
}

/** The state of the mirror that a sender started from. */
export interface Mark {
  /** Differs once the cluster has been deleted or its data lost. The request is then refused with a 410. */
  readonly epoch: string;
  readonly sequence: number;
}

export interface SyncCounts {
  stored: number;
  unchanged: number;
  deleted: number;
  /** Older than what the mirror holds. */
  ignored: number;
}

export interface SyncResult extends SyncCounts {
  readonly mark: Mark;
  /** The mirror's sequence when a request without a `source` last changed an object. A watch then lists again. */
  readonly disturbedAt?: number;
}

export interface StoredVersion extends ObjectRef {
  /** Empty for a doubted object, so that a sync sends it again. */
  readonly apiVersion: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  /** The SHA-256 of the object's gist, in hex. */
  readonly gist?: string;
  readonly doubt?: Doubt;
}

/** A page of `GET /sync`. A cluster that does not exist yet has no mark. */
export interface VersionsPage {
  readonly versions: readonly StoredVersion[];
  readonly mark?: Mark;
  /** On the first page, as far as the caller may sync it. */
  readonly coverage?: Coverage;
  readonly continue?: string;
}
