import { sep } from 'node:path';
import { DOCUMENTS, isDocument } from '../../../shared/apiserver/meta/document-kinds.ts';
import { describeRef, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Release } from '../../../shared/release/release.ts';
import { joinedRendering } from '../../../shared/release/rendering.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { compareText, equal } from '../../../shared/value/json.ts';
import type { PathSet } from '../../system/files/path-pattern.ts';
import { SIDES } from '../cluster-view.ts';
import type { RenderedRelease, Sides } from '../declared-release.ts';
import type { Found } from '../found.ts';
import { CONTROLLERS } from '../live-objects.ts';
import { NOWHERE, STANDARD_INPUT_NAME, type TargetRelease, type TargetRun } from './declare.ts';

type Part = RenderedRelease<TargetRelease>;

/** A target's plain files are one release, and each of its overlays and charts is another. */
export function addTargetReleases(releases: readonly Sides<Part>[], { scope }: TargetRun, found: Found): void {
  for (const side of SIDES) {
    const all = releases.flatMap((sides) => sides[side] ?? []);
    // A base that is broken only limits the report, or no change could mend it. One that did not run blocks.
    if (side === 'head')
      all.push(...releases.flatMap(({ base, head }) => (base?.failure?.didNotRun && !head?.failure ? base : [])));
    for (const [deployment, some] of groupedBy(all, ({ declared }) => declared.deployment)) {
      const paths = 'paths' in deployment && !scope.isNamed ? deployment.paths : scope.searched;
      const placed = withDocumentsApart(inApplyOrder(some, paths));
      for (const [cluster, parts] of groupedBy(placed, ({ declared }) => declared.destination)) {
        if (cluster !== NOWHERE) for (const release of joined(parts)) found.add(side, cluster, release);
      }
    }
  }
}

/** What a controller then makes of these is found only from live objects. */
export function notFollowed(releases: readonly Sides<Part>[]): Unchecked[] {
  return releases.flatMap(({ base, head }) => {
    const sides = [head?.manifests ?? [], base?.manifests ?? []];
    const changed = sides.flatMap((side, at) =>
      side.filter(
        ({ object }) =>
          CONTROLLERS.some(({ kind }) => sameKind(kind, refOf(object))) &&
          !sides[1 - at]?.some((other) => equal(other.object, object)),
      ),
    );
    const why =
      'is checked as an object, and what it deploys is not rendered. That is done only under a live Argo CD or Flux release';
    return ((head ?? base)?.declared.destination === NOWHERE ? [] : changed).map(({ object }) => ({
      code: 'release-unrendered',
      message: `${describeRef(refOf(object))} ${why}.`,
    }));
  });
}

/** A file that the user names is the command's input, so a mistake in it is an error. In a base, it only limits the report. */
export function raiseFailures(releases: readonly Sides<Part>[], { scope, selection }: TargetRun): void {
  const errorOf = ({ reason, file, line }: NonNullable<Part['failure']>): Error =>
    new ManifestError(reason, file, line);
  for (const { base, head } of releases) {
    if (scope.isNamed && head?.declared.source.type === 'file' && head.failure?.outcome === 'invalid')
      throw errorOf(head.failure);
    if (!base?.failure || base.declared === head?.declared || base.declared.destination === NOWHERE) continue;
    const cause = errorOf(base.failure).message;
    selection.onNote?.(`the base version cannot be read, so its drift and deletions are not reported: ${cause}`);
  }
}

export function holdsDocument({ object }: Manifest): boolean {
  return isDocument(refOf(object));
}

/** A document needs no cluster, but like any manifest it needs a rule once the configuration has rules. */
function withDocumentsApart(parts: readonly Part[]): Part[] {
  const seen = new Set<string>();
  return parts.flatMap((part) => {
    const { declared, manifests, definitions = [] } = part;
    if (declared.clusters === 'none' || ![...manifests, ...definitions].some(holdsDocument)) return part;
    const only = (isWanted: boolean): Part => ({
      ...part,
      manifests: manifests.filter((manifest) => holdsDocument(manifest) === isWanted),
      definitions: definitions.filter((manifest) => holdsDocument(manifest) === isWanted),
    });
    if (seen.has(declared.source.file)) return only(false);
    seen.add(declared.source.file);
    return [only(false), { ...only(true), unchecked: [], declared: { ...declared, destination: DOCUMENTS } }];
  });
}

function joined(parts: readonly Part[]): Release[] {
  const isPlain = ({ declared, failure }: Part): boolean => declared.source.type === 'file' && !failure;
  const plain = parts.filter(isPlain);
  const apart = parts.filter((part) => !isPlain(part));
  const [first] = plain;
  if (!first) return apart;
  const isUnversioned = first.declared.source.file === STANDARD_INPUT_NAME;
  return [{ ...joinedRendering(plain), id: first.id, options: first.options, isUnversioned }, ...apart];
}

/** As `kubectl apply -R` reads them: the paths in the order written, and each folder's entries by name. */
function inApplyOrder(parts: readonly Part[], paths: PathSet): Part[] {
  const places = new Map(paths.patterns.map((pattern, index) => [pattern, index]));
  const ranked = parts.map((part) => {
    const { file, path } = part.declared.source;
    const rank = Math.min(places.size, ...paths.covering(file).map((pattern) => places.get(pattern) ?? 0));
    return { part, rank, name: path.replaceAll(sep, '\0') };
  });
  return ranked.sort((a, b) => a.rank - b.rank || compareText(a.name, b.name)).map(({ part }) => part);
}
