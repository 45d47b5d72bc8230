import { CoverageRule, type Coverage, type Scope } from '../../../shared/release/live/coverage.ts';
import { isLater, latestOf } from '../../../shared/release/live/resource-version.ts';
import { kindKey, refKey } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Doubt, Doubted, StoredVersion } from '../../../shared/protocol/sync.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import { versionOf } from '../../cluster/client/mirror.ts';
import { gistHash } from './gist-hash.ts';

// A dump does not say when it was made, and copying a file changes its date. Its resourceVersions are the evidence:
// it was made no earlier than the latest of them. The file's date can only keep it from renewing the mirror.

export interface Comparison {
  /** The dump's objects that are to be synced. */
  readonly objects: readonly JsonObject[];
  /** They may be outlines. */
  readonly whole: (object: JsonObject) => JsonObject;
  /** What the mirror holds and the dump, which covers it, lacks. */
  readonly lacking: readonly StoredVersion[];
  /** The latest resourceVersion in the whole dump. */
  readonly newest: string | undefined;
  readonly takenAt: string;
  readonly held: readonly StoredVersion[];
  readonly coverage: Coverage;
}

export interface Objection {
  readonly version: StoredVersion;
  /** Left out where it proves the dump older. Otherwise the dump may just as well be right. */
  readonly cause?: Extract<Doubt['cause'], 'missing' | 'reappeared'>;
}

/** A watch that has confirmed its listing this recently is taken to be running. */
const WATCH_ALIVE_MS = 120_000;

/** The objects on which the mirror knows something later than the dump can show. */
export function objectionsTo({ objects, whole, lacking, newest, held, coverage }: Comparison): Objection[] {
  const stored = new Map(held.map((version) => [refKey(version), version]));
  const rule = new CoverageRule(coverage);
  const reachOf = reaches(held, coverage, rule);
  const contested = objects.flatMap((object): Objection[] => {
    const version = versionOf(object);
    const known = stored.get(refKey(version));
    if (isLater(known?.resourceVersion, version.resourceVersion)) return [{ version }];
    // The mirror's listing would have shown this state, unless it was over by then.
    const reach = reachOf(version);
    if (!isLater(reach, version.resourceVersion) || isLater(newest, reach)) return [];
    if (!known || known.doubt?.cause === 'reappeared') {
      const createdAt = stringIn(object, 'metadata', 'creationTimestamp') ?? '';
      return createdAt > (rule.fullListingOf(version)?.at ?? '') ? [] : [{ version, cause: 'reappeared' }];
    }
    // The mirror keeps an earlier version of an object whose gist has stayed the same, or has come back to it.
    const isPassing = known.gist !== undefined && isLater(version.resourceVersion, known.resourceVersion);
    return isPassing && known.gist !== gistHash(whole(object)) ? [{ version }] : [];
  });
  const younger = lacking.filter(({ resourceVersion }) => newest !== undefined && isLater(resourceVersion, newest));
  return [...contested, ...younger.map((version): Objection => ({ version, cause: 'missing' }))];
}

/** Where only the file's date speaks for the dump, neither side can be believed. */
export function doubtsFrom(objections: readonly Objection[], { takenAt, coverage }: Comparison): Doubted[] {
  if (objections.some(({ cause }) => !cause)) return [];
  const rule = new CoverageRule(coverage);
  const reason = 'a dump that may be older than the mirror disagrees on whether it exists: sync a newer one';
  return objections.flatMap(({ version, cause }) => {
    const listing = rule.fullListingOf(version);
    const sinceMs = Date.parse(takenAt) - Date.parse(listing?.at ?? '');
    return cause && sinceMs > (listing?.watched ? WATCH_ALIVE_MS : 0) ? { ...version, doubt: { cause, reason } } : [];
  });
}

/** Whether the dump shows a later moment of the cluster than any that the mirror has seen. */
export function bringsNews({ newest, held, coverage }: Comparison): boolean {
  const reached = latestOf([...held, ...coverage.listings].map(({ resourceVersion }) => resourceVersion));
  return reached === undefined || isLater(newest, reached);
}

/** How far the cluster had come, at least, when the mirror last listed a scope. */
function reaches(
  held: readonly StoredVersion[],
  { listings }: Coverage,
  rule: CoverageRule,
): (scope: Scope) => string | undefined {
  const keyOf = (scope: Scope): string => `${kindKey(scope)}/${scope.namespace}`;
  const latestHeld = new Map<string, string | undefined>();
  for (const each of held) latestHeld.set(keyOf(each), latestOf([latestHeld.get(keyOf(each)), each.resourceVersion]));
  // A claim on the whole cluster came with listings of its own, and is no later than any that is left.
  const earliest = listings
    .flatMap(({ resourceVersion }) => resourceVersion ?? [])
    .reduce<string | undefined>(
      (first, each) => (first === undefined || isLater(first, each) ? each : first),
      undefined,
    );
  return (scope) => {
    const listing = rule.fullListingOf(scope);
    if (!listing) return undefined;
    return listing.resourceVersion ?? ('state' in listing ? latestHeld.get(keyOf(scope)) : earliest);
  };
}
