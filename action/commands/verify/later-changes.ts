import type { Path } from '../../../shared/apiserver/fields/path.ts';
import { refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Release } from '../../../shared/release/release.ts';
import type { ReleaseId } from '../../../shared/release/report/report.ts';
import { equal, type JsonObject } from '../../../shared/value/json.ts';
import type { ClusterReleases } from '../../releases/found.ts';
import { type Expected, refOfExpected } from './forecast.ts';
import { valueIn } from './values.ts';

type Sides = readonly [base: readonly Release[], head: readonly Release[]];

/** What the commits after the merge have changed, as the renders of the two ends show it. */
export class LaterChanges {
  /** `files` are those that differ, named from the repository's top. */
  constructor(
    private readonly clusters: readonly ClusterReleases[],
    private readonly files: ReadonlySet<string>,
  ) {}

  /** Whether they change the value at a path of an object. An empty path asks only whether it comes or goes. */
  change(expected: Expected, path: Path): boolean {
    const own = this.#sidesOf(expected.cluster, expected.release);
    // A release that only flags described is not found again.
    if (own.flat().length === 0) return this.files.has(expected.file ?? '');
    if (own.flat().some(({ failure }) => failure)) return true;
    const [base, head] = this.#sidesOf(expected.cluster).map((releases) => manifestOf(expected, releases));
    return !base !== !head || (path.length > 0 && !equal(valueIn(base, path), valueIn(head, path)));
  }

  changeRelease(cluster: string | undefined, id: ReleaseId | undefined): boolean {
    const [base, head] = this.#sidesOf(cluster, id).map((releases) =>
      releases.flatMap(({ failure }) => failure?.reason ?? []),
    );
    const [before = [], after = []] = this.#sidesOf(cluster, id).map((releases) => releases.flatMap(objectsOf));
    return !equal(base, head) || !equal(before, after);
  }

  #sidesOf(cluster: string | undefined, id?: ReleaseId): Sides {
    const here = this.clusters.filter((each) => !cluster || !each.cluster || each.cluster === cluster);
    // A report names the tool that `auto` has turned out to be, so the tools are not compared.
    const isWanted = ({ id: { kind, namespace, name } }: Release): boolean =>
      !id || (kind === id.kind && namespace === id.namespace && name === id.name);
    return [here.flatMap(({ base = [] }) => base).filter(isWanted), here.flatMap(({ head }) => head).filter(isWanted)];
  }
}

function objectsOf({ manifests }: Release): JsonObject[] {
  return manifests.filter(({ isUntouched }) => !isUntouched).map(({ object }) => object);
}

function manifestOf(expected: Expected, releases: readonly Release[]): JsonObject | undefined {
  const wanted = refOfExpected(expected);
  return releases.flatMap((release) =>
    objectsOf(release).filter((object) => {
      const ref = refOf(object);
      const namespace = ref.namespace || release.options.namespace || wanted.namespace;
      return sameKind(ref, wanted) && ref.name === wanted.name && (!wanted.namespace || namespace === wanted.namespace);
    }),
  )[0];
}
