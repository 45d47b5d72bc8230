import { type GroupKind, kindKey } from '../../apiserver/meta/object-ref.ts';
import { keptIn } from '../../value/grouping.ts';
import type { JsonObject } from '../../value/json.ts';
import type { LiveSource } from './live-source.ts';

/**
 * `list` for a catalog, which narrows only by namespace. All who want a part of one share a listing, and beyond `most`
 * namespaces they share that of the whole kind.
 */
export function sharingListings(
  list: (kind: GroupKind, namespace?: string) => Promise<JsonObject[]>,
  most: number,
): LiveSource['list'] {
  const byKind = new Map<string, Map<string, Promise<JsonObject[]>>>();
  return (kind, wanted) => {
    if (!wanted) return list(kind);
    const listings = keptIn(byKind, kindKey(kind), () => new Map<string, Promise<JsonObject[]>>());
    const { namespace = '' } = wanted;
    const scope = listings.has(namespace) || (!listings.has('') && listings.size < most) ? namespace : '';
    return keptIn(listings, scope, () => list(kind, scope || undefined));
  };
}
