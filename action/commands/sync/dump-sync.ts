import {
  CRD,
  describeRef,
  type GroupKind,
  kindKey,
  refKey,
  refOf,
  sameKind,
} from '../../../shared/apiserver/meta/object-ref.ts';
import { Registry } from '../../../shared/apiserver/api/registry.ts';
import { NODE, POD } from '../../../shared/cluster/admission/kinds.ts';
import { loadOf, occupantOf } from '../../../shared/cluster/node-load.ts';
import { CoverageRule, isOmission, type Scope } from '../../../shared/release/live/coverage.ts';
import { latestOf } from '../../../shared/release/live/resource-version.ts';
import type { Snapshot } from '../../../shared/release/live/snapshot.ts';
import { batches } from '../../../shared/value/batches.ts';
import { CLUSTER_IDENTITY, type ListingClaim } from '../../../shared/protocol/sync.ts';
import { type JsonObject, stringIn } from '../../../shared/value/json.ts';
import type { Mirror } from '../../cluster/client/mirror.ts';
import type { KindNames } from '../../cluster/kube/discovery.ts';
import { resourceVersionOf } from '../../cluster/kube/listing.ts';
import type { LargeDump } from '../../cluster/live/dump.ts';
import { bringsNews, type Comparison, doubtsFrom, type Objection, objectionsTo } from './dump-age.ts';
import type { Filter } from './filter.ts';
import { throttled } from './progress.ts';
import { recordAssumedServer } from './server-sync.ts';

/** Objects are turned into text this many at a time. */
const SLICE = { objects: 2000, bytes: 4 * 1024 * 1024 };

/** Makes the mirror answer as the dump would, within what the dump covers, unless the mirror knows better. */
export async function syncDump(
  { snapshot: dump, source }: LargeDump,
  mirror: Mirror,
  filter: Filter,
  onNote?: (text: string) => void,
): Promise<void> {
  const held = await mirror.versions();
  const all = [...dump.objects()];
  const kinds = await namesOf([...all.map(refOf), ...held], dump);
  filter.requireKnown([...kinds.values()]);
  const taken = new Set([...kinds].flatMap(([key, kind]) => (filter.takes(kind) ? key : [])));
  const takes = (scope: Scope): boolean => taken.has(kindKey(scope)) && filter.takesNamespace(scope.namespace);
  const identity = all.find((object) => refKey(refOf(object)) === refKey(CLUSTER_IDENTITY));
  mirror.clusterUid = stringIn(identity, 'metadata', 'uid');

  const objects = all.filter((object) => takes(refOf(object)));
  const lookups = await dump.read(held);
  const lacking = held.filter((version, index) => takes(version) && lookups[index]?.state === 'absent');
  const { syncedAt: takenAt = '', ageSeconds: fileAge = 0 } = await dump.age();
  const newest = latestOf(all.map(resourceVersionOf));
  const whole = (outline: JsonObject): JsonObject => source.whole(outline);
  const comparison = { objects, whole, lacking, newest, takenAt, held, coverage: mirror.coverage };
  const objections = objectionsTo(comparison);
  if (objections.length > 0) return decline(mirror, comparison, objections, onNote);

  // The same data a second time is as old as its file.
  const ageSeconds = bringsNews(comparison) ? 0 : fileAge;
  await upload(objects, { snapshot: dump, source }, mirror, ageSeconds, onNote);
  // The mirror knew of a later deletion, or has been told of a later change meanwhile.
  if (mirror.counts.ignored > 0) return onNote?.('the file is older than the mirror, which keeps what is newer');
  await mirror.remove(lacking);
  await recordAssumedServer({ snapshot: dump, source }, mirror);
  const pods = taken.has(kindKey(NODE)) ? await dump.list(POD) : [];
  if (pods.length > 0) {
    const load = loadOf(pods.flatMap((outline) => structuredClone(occupantOf(whole(outline))) ?? []));
    const refusal = await mirror.recordLoad(load, ageSeconds);
    if (refusal !== undefined) onNote?.(`the mirror does not learn of the Nodes' free room: ${refusal}`);
  }

  const before = new CoverageRule(mirror.coverage);
  const namespaced = new Set(all.map(refOf).flatMap((ref) => (ref.namespace ? kindKey(ref) : [])));
  const listed = dump.coverage.listings.filter(takes).flatMap(({ group, kind, namespace }) => {
    const scopes = namespace
      ? [namespace]
      : filter.namespacesOf({ namespaced: namespaced.has(kindKey({ group, kind })) });
    return scopes.map((each): ListingClaim => {
      const scope = { group, kind, namespace: each };
      const resourceVersion = latestOf([newest, before.fullListingOf(scope)?.resourceVersion]);
      return { ...scope, state: 'listed', resourceVersion, ageSeconds: isListed(mirror, scope) ? ageSeconds : 0 };
    });
  });
  await mirror.claimCoverage({
    listings: [...listed, ...filter.omissions([...kinds.values()])],
    ...(dump.coverage.completeAt !== undefined && filter.spansCluster && { completeAgeSeconds: ageSeconds }),
  });
}

/** Whether any listing of the mirror's speaks for some of the scope. */
function isListed({ coverage: { listings, completeAt } }: Mirror, scope: Scope): boolean {
  const overlaps = ({ namespace }: Scope): boolean => !namespace || !scope.namespace || namespace === scope.namespace;
  const ofKind = listings.filter((listing) => sameKind(listing, scope));
  return ofKind.length === 0 ? completeAt !== undefined : ofKind.some((each) => !isOmission(each) && overlaps(each));
}

async function decline(
  mirror: Mirror,
  comparison: Comparison,
  objections: readonly Objection[],
  onNote?: (text: string) => void,
): Promise<void> {
  // A dump of another cluster is an error, and not merely old.
  await mirror.claimCoverage({});
  const doubts = doubtsFrom(objections, comparison);
  await mirror.doubt(doubts);
  mirror.counts.ignored += comparison.objects.length;
  const [first] = objections.filter(({ cause }) => !cause).concat(objections);
  const name = first && describeRef(first.version);
  const evidence = {
    older: `it has an earlier version of ${name}`,
    missing: `it lacks ${name}, which is later than all that it has`,
    reappeared: `it has ${name}, which the mirror has seen to be gone`,
  }[first?.cause ?? 'older'];
  const remedy = first?.cause ? '. If the file is new, add a kind that changes often to it, such as leases' : '';
  const unknown = doubts.length > 0 ? `, and what they disagree on is unknown` : '';
  onNote?.(`the file seems older than the mirror, since ${evidence}. Nothing is taken from it${unknown}${remedy}`);
}

/** CRDs go first, since the Worker records a custom object's baseline by its schema. */
async function upload(
  objects: readonly JsonObject[],
  { snapshot: dump, source }: LargeDump,
  mirror: Mirror,
  ageSeconds: number,
  onNote?: (text: string) => void,
): Promise<void> {
  const show = throttled(onNote);
  let done = 0;
  const onProgress = (count: number): void => {
    done += count;
    show(`synced ${done} of ${objects.length} objects`);
  };
  const rule = new CoverageRule(dump.coverage);
  const isDefinition = (object: JsonObject): boolean => sameKind(refOf(object), CRD);
  const isBare = (object: JsonObject): boolean => !rule.fullListingOf(refOf(object));
  const others = objects.filter((object) => !isDefinition(object));
  const size = { of: (object: JsonObject): number => source.bytesOf(object), most: SLICE.bytes };
  for (const outlines of [objects.filter(isDefinition), others].flatMap((some) => batches(some, SLICE.objects, size))) {
    const part = outlines.map((outline) => source.whole(outline));
    await mirror.upload(
      part.filter((object) => !isBare(object)),
      { onProgress },
    );
    // No listing will date these.
    await mirror.upload(part.filter(isBare), { onProgress, ageSeconds });
  }
}

async function namesOf(kinds: readonly GroupKind[], dump: Snapshot): Promise<Map<string, KindNames>> {
  const registry = new Registry(await dump.list(CRD));
  const distinct = new Map(kinds.map(({ group, kind }) => [kindKey({ group, kind }), { group, kind }]));
  return new Map(
    [...distinct].map(([key, kind]) => [key, registry.versionsOf(kind)[0] ?? { ...kind, plural: '', shortNames: [] }]),
  );
}
