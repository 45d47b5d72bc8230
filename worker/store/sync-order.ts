import type { SyncCounts } from '../../shared/protocol/sync.ts';
import type { Entry, Version } from './records.ts';

/** What a sync says of one object. */
export interface Offer {
  readonly version: Version;
  readonly exists: boolean;
  /** The held revision, if it was already there when the sender looked at the cluster. */
  readonly madeAfter?: number;
}

export type Verdict = keyof SyncCounts;

/** What to do with an offer, so that offers may come twice or in any order. Both the catalog and the Resource ask. */
export function judge(held: Pick<Entry, 'revision' | 'version' | 'exists'> | undefined, offer: Offer): Verdict {
  const order = held ? compare(offer.version, held.version) : 1;
  const isLater = order > 0 || (order === 0 && offer.madeAfter === held?.revision);
  if (offer.exists) {
    if (!held?.exists) return isLater ? 'stored' : 'ignored';
    return order < 0 ? 'ignored' : offer.version.hash === held.version.hash ? 'unchanged' : 'stored';
  }
  // A deletion that comes early is noted, to keep out the upload that it has overtaken.
  if (!held?.exists) return order > 0 && offer.version.resourceVersion !== undefined ? 'deleted' : 'unchanged';
  if (order !== 0) return order > 0 ? 'deleted' : 'ignored';
  if (isAnother(offer.version, held.version)) return 'ignored';
  return offer.version.resourceVersion !== undefined || isLater ? 'deleted' : 'ignored';
}

function compare(offered: Version, held: Version): number {
  // A cluster that was rebuilt counts from the start again, so a later object may have a lower version.
  const age = isAnother(offered, held) ? Date.parse(offered.createdAt ?? '') - Date.parse(held.createdAt ?? '') : 0;
  if (age > 0) return 1;
  const [a, b] = [numberOf(offered), numberOf(held)];
  return a === undefined || b === undefined ? 0 : Number(a - b);
}

function isAnother(a: Version, b: Version): boolean {
  return a.uid !== undefined && b.uid !== undefined && a.uid !== b.uid;
}

/** An aggregated API may use versions that are no numbers. Then the later upload counts. */
function numberOf({ resourceVersion = '' }: Version): bigint | undefined {
  return /^\d+$/.test(resourceVersion) ? BigInt(resourceVersion) : undefined;
}
