import { basename, sep } from 'node:path';
import { DOCUMENTS } from '../../../shared/apiserver/meta/document-kinds.ts';
import { configuredId, type Release, type Rendering } from '../../../shared/release/release.ts';
import { joinedRendering } from '../../../shared/release/rendering.ts';
import type { ReleaseId, Unchecked } from '../../../shared/release/report/report.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { compareText } from '../../../shared/value/json.ts';
import type { Deployment, TargetRule } from '../../config/config.ts';
import { holdsDocument, type ReleaseBook } from './release-book.ts';
import type { Scope } from './scope.ts';
import type { RenderedSource } from './side.ts';
import type { Sides } from './sides.ts';
import type { Source } from './sources.ts';

/** A target's plain files are one release, and each of its overlays and charts is another. */
export function addTargetReleases({ head, base, untouched }: Sides, scope: Scope, book: ReleaseBook): void {
  const along = untouched.map(withoutFailure);
  const sides = { head: [...head, ...along], base: [...base, ...along.map((each) => ({ ...each, definitions: [] }))] };
  for (const side of ['base', 'head'] as const) {
    for (const [deployment, all] of groupedBy(sides[side], (each) => each.deployment)) {
      const ordered = inApplyOrder(
        all,
        'paths' in deployment && !scope.isNamed ? deployment : { paths: scope.searched },
      );
      for (const [cluster, parts] of groupedBy(withDocumentsApart(ordered), (each) => each.cluster)) {
        if (cluster !== undefined)
          for (const release of releasesOf(deployment, parts)) book.add(side, cluster, release);
      }
    }
  }
}

function targetId(deployment: Deployment | TargetRule, source?: Source): ReleaseId {
  const { options } = deployment;
  if (source?.type === 'chart') return configuredId(options, source.name ?? basename(source.path));
  return configuredId(
    options,
    'paths' in deployment ? deployment.paths.patterns.map(({ written }) => written).join() : 'manifests',
  );
}

/** A document needs no cluster, but like any manifest it needs a rule once the configuration has rules. */
function withDocumentsApart(parts: readonly RenderedSource[]): RenderedSource[] {
  const seen = new Set<string>();
  return parts.flatMap((part) => {
    const { source, clusters, manifests, definitions = [] } = part;
    if (clusters === 'none' || ![...manifests, ...definitions].some(holdsDocument)) return part;
    const only = (isWanted: boolean): Rendering => ({
      manifests: manifests.filter((manifest) => holdsDocument(manifest) === isWanted),
      definitions: definitions.filter((manifest) => holdsDocument(manifest) === isWanted),
    });
    const documents = seen.has(source.file) ? [] : [{ ...part, ...only(true), unchecked: [], cluster: DOCUMENTS }];
    seen.add(source.file);
    return [{ ...part, ...only(false) }, ...documents];
  });
}

function releasesOf(deployment: Deployment, parts: readonly RenderedSource[]): Release[] {
  const { options, isUnversioned } = deployment;
  const isPlain = ({ source, failure }: RenderedSource): boolean => source.type === 'file' && !failure;
  const plain = parts.filter(isPlain);
  const apart = parts
    .filter((part) => !isPlain(part))
    .map(({ source, deployment: _, clusters: __, cluster: ___, ...rendering }) => ({
      ...rendering,
      id: targetId(deployment, source),
      options,
    }));
  return plain.length > 0
    ? [{ ...joinedRendering(plain), id: targetId(deployment), options, isUnversioned }, ...apart]
    : apart;
}

/** As `kubectl apply -R` reads them: the paths in the order written, and each folder's entries by name. */
function inApplyOrder(parts: readonly RenderedSource[], { paths }: Pick<TargetRule, 'paths'>): RenderedSource[] {
  const places = new Map(paths.patterns.map((pattern, index) => [pattern, index]));
  const ranked = parts.map((part) => ({
    part,
    rank: Math.min(places.size, ...paths.covering(part.source.file).map((pattern) => places.get(pattern) ?? 0)),
    name: part.source.path.replaceAll(sep, '\0'),
  }));
  return ranked.sort((a, b) => a.rank - b.rank || compareText(a.name, b.name)).map(({ part }) => part);
}

/** A mistake in what the change leaves alone is not the change's. */
function withoutFailure({ failure, ...part }: RenderedSource): RenderedSource {
  if (!failure) return part;
  const message = `${failure.file} is deployed with this change, but cannot be read: ${failure.reason}.`;
  const unchecked: Unchecked[] = [{ code: 'file-unread', message }];
  return { ...part, unchecked };
}
