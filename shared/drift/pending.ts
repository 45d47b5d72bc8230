// A difference from git may be a change that is not deployed yet. It is drift only if it differs from what was deployed too.
import { type Path, startsWith } from '../apiserver/fields/path.ts';
import { refKey, refOf } from '../apiserver/meta/object-ref.ts';
import type { Rehearsal } from '../forecast/rehearse/rehearsal.ts';
import type { ReleaseObject } from '../forecast/rehearse/release-objects.ts';
import { describeRelease, releaseKey, type Standing } from '../release/release.ts';
import type { Drift, Located } from '../release/report/report.ts';
import { watchedFields } from '../release/watched-fields.ts';
import { inventoryOf } from '../tools/flux/inventory.ts';
import { keptIn } from '../value/grouping.ts';
import { counted } from '../value/text/wording.ts';
import { isByHand } from './added.ts';

type Finding = Located<Drift>;

interface Compared {
  readonly release: string;
  /** Left out if the object could not be compared. */
  readonly findings?: readonly Finding[];
}

export class PendingChanges {
  /** By object, the latest version first. */
  readonly #deployed = new Map<string, Compared[]>();
  readonly #counts = new Map<string, number>();
  readonly #inventories = new Map<Standing, ReadonlySet<string> | undefined>();
  readonly #humanManagers: readonly string[] | undefined;

  constructor(humanManagers: readonly string[] | undefined) {
    this.#humanManagers = humanManagers;
  }

  /** Takes note of how an object differs from a version that was deployed. */
  record({ ref, release }: ReleaseObject, findings: readonly Finding[] | undefined): void {
    keptIn(this.#deployed, refKey(ref), () => []).push({ release: releaseKey(release.id), findings });
  }

  /** Those of an object's differences from git that no pending change explains. */
  unexplained(object: ReleaseObject, findings: readonly Finding[], rehearsal: Rehearsal | undefined): Finding[] {
    const { id, standing } = object.release;
    if (!standing?.lag) return [...findings];
    return findings.flatMap((finding): Finding[] => {
      const isPending = this.#isPending(object, standing, finding, rehearsal);
      if (!isPending) return [isPending === undefined ? { ...finding, mayBePending: true } : finding];
      this.#counts.set(describeRelease(id), (this.#counts.get(describeRelease(id)) ?? 0) + 1);
      return [];
    });
  }

  get notes(): string[] {
    return Array.from(
      this.#counts,
      ([release, count]) =>
        `${release} has not deployed what git says yet. That explains ${counted(count, 'difference')}, and is no drift.`,
    );
  }

  /** Undefined if nothing tells. */
  #isPending(
    { ref, release }: ReleaseObject,
    standing: Standing,
    finding: Finding,
    rehearsal: Rehearsal | undefined,
  ): boolean | undefined {
    const { versions = [], isUncertain = false } = standing.lag ?? {};
    const all = this.#deployed.get(refKey(ref)) ?? [];
    const own = all.filter((each) => each.release === releaseKey(release.id));
    // An object that the change moves was deployed by another release.
    const compared = own.length > 0 ? own : all;
    const isNew = compared.length === 0 && !isUncertain;

    if (finding.type === 'deleted') {
      if (own.length === 0 && all.length > 0) return false;
      const inventory = this.#inventoryOf(standing);
      if (inventory) return !inventory.has(refKey(ref));
      return isUncertain ? undefined : isNew || own.length < versions.length;
    }
    // A person who goes back to the version before the last has made a hot-fix.
    const { manager, path } = finding;
    const isPersons =
      manager !== undefined && isByHand({ manager }, { manager: '', humanManagers: this.#humanManagers });
    const asked = isPersons && manager !== rehearsal?.deployer.manager ? compared.slice(0, 1) : compared;
    if (asked.some(({ findings }) => findings?.every((other) => !overlap(other.path, path)))) return true;
    if (finding.type === 'added' || (!isUncertain && asked.some(({ findings }) => findings))) return false;
    // With no render to ask, a value that the deployer holds is one that it deployed.
    if (rehearsal && isDeployers(rehearsal, path)) return true;
    return manager === undefined ? isNew || undefined : false;
  }

  #inventoryOf(standing: Standing): ReadonlySet<string> | undefined {
    return keptIn(this.#inventories, standing, () => {
      const inventory = standing.declarer && inventoryOf(standing.declarer);
      return inventory && new Set(inventory.map(({ object }) => refKey(refOf(object))));
    });
  }
}

function isDeployers({ owners, deployer, live = {} }: Rehearsal, path: Path): boolean {
  return owners.some(
    ({ manager, subresource, fields }) =>
      manager === deployer.manager && !subresource && !watchedFields(fields, live).at(path).isEmpty,
  );
}

function overlap(a: Path, b: Path): boolean {
  return startsWith(a, b) || startsWith(b, a);
}
