import { type GroupKind, kindKey } from '../../shared/apiserver/meta/object-ref.ts';
import { type Coverage, isOmission, type Listing } from '../../shared/release/live/coverage.ts';
import { latestOf } from '../../shared/release/live/resource-version.ts';
import { groupedBy } from '../../shared/value/grouping.ts';
import type { Texts } from './texts.ts';

/** No sequence is this low. All listings are one text, so that a heartbeat writes one row and not hundreds. */
const NUMBER = 0;

/** A mirror's coverage, in its catalog. */
export class CoverageBook {
  readonly #texts: Texts;
  #loaded: { readonly whole: Coverage; readonly byKind: Map<string, Listing[]> } | undefined;

  constructor(texts: Texts) {
    this.#texts = texts;
  }

  get whole(): Coverage {
    return this.#load().whole;
  }

  of(kind: GroupKind): Coverage {
    const { whole, byKind } = this.#load();
    return { ...whole, listings: byKind.get(kindKey(kind)) ?? [] };
  }

  add(claimed: Coverage): void {
    const text = JSON.stringify(merged(this.whole, claimed));
    this.clear();
    this.#texts.add(NUMBER, 'coverage', text);
  }

  clear(): void {
    this.#texts.remove(NUMBER);
    this.#loaded = undefined;
  }

  #load(): { readonly whole: Coverage; readonly byKind: Map<string, Listing[]> } {
    if (this.#loaded) return this.#loaded;
    const whole = JSON.parse(this.#texts.get(NUMBER, 'coverage') ?? '{"listings":[]}') as Coverage;
    this.#loaded = { whole, byKind: groupedBy(whole.listings, kindKey) };
    return this.#loaded;
  }
}

/**
 * The later word on each scope counts, whatever order claims arrive in. One on the whole cluster replaces all before it,
 * except for the kinds that it leaves out: what one sync was not asked for, another may be keeping.
 */
function merged(held: Coverage, claimed: Coverage): Coverage {
  const { completeAt = '' } = claimed;
  const leftOut = new Set(claimed.listings.filter(isOmission).map(kindKey));
  const listings = new Map<string, Listing>();
  for (const listing of [...held.listings, ...claimed.listings]) {
    const scope = `${kindKey(listing)}/${listing.namespace}`;
    listings.set(scope, prevailing(listings.get(scope), listing));
  }
  const named = new Set(claimed.listings.map((listing) => `${kindKey(listing)}/${listing.namespace}`));
  for (const [scope, listing] of listings) {
    if (listing.at <= completeAt && !named.has(scope) && !leftOut.has(kindKey(listing))) listings.delete(scope);
  }
  const isSuperseded = (listing: Listing): boolean => {
    const wide = listings.get(`${kindKey(listing)}/`);
    return listing.namespace !== '' && wide?.state === 'listed' && wide.at > listing.at;
  };
  return {
    listings: [...listings.values()].filter((listing) => !isSuperseded(listing)),
    completeAt: completeAt > (held.completeAt ?? '') ? completeAt : held.completeAt,
    clusterUid: held.clusterUid ?? claimed.clusterUid,
  };
}

function prevailing(held: Listing | undefined, claimed: Listing): Listing {
  if (!held) return claimed;
  if (isOmission(held) !== isOmission(claimed)) return isOmission(held) ? claimed : held;
  if (claimed.at >= held.at) return { ...claimed, resourceVersion: claimed.resourceVersion ?? held.resourceVersion };
  return { ...held, resourceVersion: latestOf([held.resourceVersion, claimed.resourceVersion]) };
}
