// Every changed file is accounted for. It was read by a render; or it lies in a source that rendered without it; or it is
// excluded; or it is no manifest. This is about the others.
import { basename } from 'node:path';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { NO_MANIFEST } from '../../../shared/release/manifest/read-manifests.ts';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import {
  bareEntry,
  type ObjectReport,
  type Obstacle,
  type ReportParts,
} from '../../../shared/release/report/report.ts';
import { stringIn } from '../../../shared/value/json.ts';
import { ancestry } from '../../system/files/path-pattern.ts';
import type { Diff } from '../../system/git/diff.ts';
import type { Workspace } from '../../system/git/workspace.ts';
import { kustomizationIn } from '../../render/kustomize/overlay.ts';
import { holdsDocument } from './release-book.ts';
import type { RenderedSource, TargetContext } from './side.ts';
import type { Sides } from './sides.ts';
import { inputsOf } from './sources.ts';

/** The files that live releases account for. */
export interface Claims {
  /** A render reads it. */
  readonly reads: (file: string) => boolean;
  /** It lies in a release's source. */
  readonly holds: (file: string) => boolean;
}

const NO_RULE: Obstacle = {
  outcome: 'unknown',
  reason: 'no rule maps it to a cluster: add its path to "targets" or "exclude" in .fieldgate.yaml, on the base branch',
};
const NOT_DEPLOYED: Obstacle = { outcome: 'skipped', reason: 'no Argo CD or Flux object deploys it from this branch' };
const NO_OBJECT: Obstacle = {
  outcome: 'unknown',
  reason:
    'it lies under a target but yields no object. If nothing deploys it, list it under "exclude" in .fieldgate.yaml',
};

/** What a step before the deployment may turn into manifests, or into their values. */
const MAY_BECOME_MANIFESTS =
  /\.(?:ya?ml|json)(?:\.\w+)?$|\.(?:jsonnet|libsonnet|cue|k|pkl|dhall|star|nix|tpl|tmpl|gotmpl|j2|erb|env)$/i;
const FOR_PEOPLE = /\.(?:md|rst|adoc|txt|png|jpe?g|gif|svg|pdf)$|^[A-Z_]+$/;

export function isForPeople(path: string): boolean {
  return FOR_PEOPLE.test(basename(path));
}

/** An entry for each manifest that goes to no cluster, though base and head may both have it. */
export function unmappedEntries(
  { head, base }: Sides,
  { workspace, diff, claims, hasTargets }: { workspace: Workspace; diff?: Diff; claims?: Claims; hasTargets: boolean },
): ReportParts {
  const entries = new Map<string, ObjectReport>();
  const skippedFiles = new Map<string, string>();
  const unclaimed = diff?.files
    .filter((file) => !claims?.reads(file))
    .flatMap((file) => ancestry(workspace.root, file));
  const isOpen = new Set(unclaimed);
  for (const part of [...head, ...base].filter(({ cluster }) => cluster === undefined)) {
    if (claims && diff && ![...inputsOf(part.source)].some((input) => isOpen.has(input))) continue;
    const obstacle = claims && (!hasTargets || claims.holds(part.source.file)) ? NOT_DEPLOYED : NO_RULE;
    const file = workspace.head.nameOf(part.source.file);
    if (part.failure) skippedFiles.set(file, `nothing deploys it, and it cannot be read: ${part.failure.reason}`);
    for (const { object, line } of unmappedIn(part)) {
      const { kind, namespace, name } = refOf(object);
      const identity = {
        apiVersion: stringIn(object, 'apiVersion') ?? '',
        kind,
        ...(namespace && { namespace }),
        name,
      };
      const key = JSON.stringify([file, kind, namespace, name]);
      if (!entries.has(key)) entries.set(key, bareEntry({ ...identity, file, line, ...obstacle }));
    }
  }
  return {
    objects: [...entries.values()],
    skippedFiles: [...skippedFiles].map(([file, reason]) => ({ file, reason })),
  };
}

/** An overlay or a chart is not rendered, so one entry stands for it. */
function unmappedIn({ source, manifests, clusters }: RenderedSource): readonly Manifest[] {
  if (source.type === 'file') return clusters === 'none' ? manifests : manifests.filter((each) => !holdsDocument(each));
  const [apiVersion, kind] =
    source.type === 'chart' ? ['v2', 'Chart'] : ['kustomize.config.k8s.io/v1beta1', 'Kustomization'];
  return [{ object: { apiVersion, kind, metadata: { name: basename(source.path) } } }];
}

/** The changed files under a configured target that no render reads, and that yield no object themselves. */
export async function unreadFiles(
  { head, sources }: Sides,
  { workspace, diff, claims }: { workspace: Workspace; diff: Diff; claims?: Claims },
  { config, choice, scope }: TargetContext,
): Promise<ReportParts> {
  const found: Required<Omit<ReportParts, 'sources' | 'notes'>> = { objects: [], unchecked: [], skippedFiles: [] };
  const foreign = new Set(head.filter(({ skipped }) => skipped === NO_MANIFEST).map(({ source }) => source.file));
  const targets = config.targets.filter(
    ({ clusters }) => choice.clustersOf({ clusters: clusters ?? 'any' })?.length !== 0,
  );
  for (const path of diff.headFiles) {
    const [pattern] = targets.flatMap(({ paths }) => paths.covering(path));
    if (!pattern || !scope.wants(path) || claims?.reads(path) || (sources.holds(path) && !foreign.has(path))) continue;
    const file = workspace.head.nameOf(path);
    const isHidden = /(?:^|[/\\])\./.test(path.slice(pattern.root.length));
    if (isHidden || isForPeople(path) || (await isInOverlay(workspace, pattern.root, path))) continue;
    if (MAY_BECOME_MANIFESTS.test(path) || (await namesKind(workspace, path))) {
      found.objects.push(bareEntry({ apiVersion: '', kind: '', name: '', file, ...NO_OBJECT }));
    } else
      found.unchecked.push({ code: 'file-unread', message: `${file} lies under a target, and no render reads it.` });
  }
  return found;
}

async function isInOverlay({ head }: Workspace, top: string, path: string): Promise<boolean> {
  for (const folder of ancestry(top, path).slice(0, -1)) if (await kustomizationIn(head, folder)) return true;
  return false;
}

async function namesKind({ head }: Workspace, path: string): Promise<boolean> {
  if ((await head.follow(path))?.type !== 'file') return true;
  return /\bapiVersion\b/.test(Buffer.from(await head.read(path)).toString('latin1'));
}
