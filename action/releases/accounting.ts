// Every changed file is accounted for. It was read by a render; or it lies in a source that rendered without it; or it is
// excluded; or it is no manifest. This is about the others.
import { basename } from 'node:path';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import { NO_MANIFEST } from '../../shared/release/manifest/read-manifests.ts';
import {
  bareEntry,
  type ObjectReport,
  type Obstacle,
  type ReportParts,
  type SkippedFile,
  type Unchecked,
} from '../../shared/release/report/report.ts';
import { stringIn } from '../../shared/value/json.ts';
import { kustomizationIn } from '../render/kustomize/overlay.ts';
import { ancestry } from '../system/files/path-pattern.ts';
import type { Diff } from '../system/git/diff.ts';
import type { Workspace } from '../system/git/workspace.ts';
import type { RenderedRelease, Sides } from './declared-release.ts';
import type { Targets } from './targets/changed.ts';
import { NOWHERE, type TargetRelease, type TargetRun, type TargetSide } from './targets/declare.ts';
import { inputsOf } from './targets/sources.ts';
import { holdsDocument } from './targets/target-releases.ts';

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

type Part = RenderedRelease<TargetRelease>;

/** What the report says of the files that gave no release for a cluster. */
export async function accountForFiles(
  targets: Targets,
  releases: readonly Sides<Part>[],
  run: TargetRun,
): Promise<ReportParts[]> {
  const diff = await run.diff;
  const head = releases.flatMap((sides) => sides.head ?? []);
  return [
    unmappedEntries([...head, ...releases.flatMap(({ base }) => base ?? [])], diff, run),
    { skippedFiles: skippedFilesOf(head, targets.head, run), unchecked: targetsElsewhere(run) },
    diff ? await unreadFiles(head, targets.head, diff, run) : {},
  ];
}

function skippedFilesOf(head: readonly Part[], { leftOut }: TargetSide, { trees, deployed }: TargetRun): SkippedFile[] {
  const reasons = new Map(leftOut.map(({ file }) => [file, 'the kustomization above it does not list it']));
  for (const { declared, skipped } of head) if (skipped) reasons.set(declared.source.file, skipped);
  return [...reasons]
    .filter(([file]) => !deployed?.reads(file))
    .map(([file, reason]) => ({ file: trees.head.nameOf(file), reason }));
}

/** A change could otherwise take its manifests out of the check by sending them to another cluster. */
function targetsElsewhere({ config, choice }: TargetRun): Unchecked[] {
  return config.addedTargets
    .filter(({ clusters }) => clusters && choice.clustersOf({ clusters })?.length === 0)
    .map(({ paths, clusters = [] }) => {
      const written = paths.patterns.map((pattern) => pattern.written).join(', ');
      const message = `The change adds a target that sends ${written} to ${clusters.join(', ')}.`;
      return { code: 'other-cluster', message };
    });
}

/** An entry for each manifest that goes to no cluster, though base and head may both have it. */
function unmappedEntries(parts: readonly Part[], diff: Diff | undefined, run: TargetRun): ReportParts {
  const { root, trees, config, deployed } = run;
  const entries = new Map<string, ObjectReport>();
  const skippedFiles = new Map<string, string>();
  const isOpen = new Set(diff?.files.filter((file) => !deployed?.reads(file)).flatMap((file) => ancestry(root, file)));
  for (const part of parts.filter(({ declared }) => declared.destination === NOWHERE)) {
    const { source } = part.declared;
    if (deployed && diff && ![...inputsOf(source)].some((input) => isOpen.has(input))) continue;
    const obstacle = deployed && (config.targets.length === 0 || deployed.holds(source.file)) ? NOT_DEPLOYED : NO_RULE;
    const file = trees.head.nameOf(source.file);
    if (part.failure?.outcome === 'invalid' && !deployed) entries.set(file, fileEntry(file, obstacle));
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
function unmappedIn({ declared: { source, clusters }, manifests }: Part): readonly Manifest[] {
  if (source.type === 'file') return clusters === 'none' ? manifests : manifests.filter((each) => !holdsDocument(each));
  const [apiVersion, kind] =
    source.type === 'chart' ? ['v2', 'Chart'] : ['kustomize.config.k8s.io/v1beta1', 'Kustomization'];
  return [{ object: { apiVersion, kind, metadata: { name: basename(source.path) } } }];
}

/** The changed files under a configured target that no render reads, and that yield no object themselves. */
async function unreadFiles(
  head: readonly Part[],
  { sources }: TargetSide,
  diff: Diff,
  { workspace, config, choice, scope, deployed }: TargetRun,
): Promise<ReportParts> {
  const found: Required<Omit<ReportParts, 'sources' | 'notes'>> = { objects: [], unchecked: [], skippedFiles: [] };
  const foreign = new Set(
    head.flatMap(({ skipped, declared }) => (skipped === NO_MANIFEST ? declared.source.file : [])),
  );
  const targets = config.targets.filter(
    ({ clusters }) => choice.clustersOf({ clusters: clusters ?? 'any' })?.length !== 0,
  );
  for (const path of diff.headFiles) {
    const [pattern] = targets.flatMap(({ paths }) => paths.covering(path));
    if (!pattern || !scope.wants(path) || deployed?.reads(path) || (sources.holds(path) && !foreign.has(path)))
      continue;
    const file = workspace.head.nameOf(path);
    const isHidden = /(?:^|[/\\])\./.test(path.slice(pattern.root.length));
    if (isHidden || isForPeople(path) || (await isInOverlay(workspace, pattern.root, path))) continue;
    if (MAY_BECOME_MANIFESTS.test(path) || (await namesKind(workspace, path))) {
      found.objects.push(fileEntry(file, NO_OBJECT));
    } else
      found.unchecked.push({ code: 'file-unread', message: `${file} lies under a target, and no render reads it.` });
  }
  return found;
}

function fileEntry(file: string, obstacle: Obstacle): ObjectReport {
  return bareEntry({ apiVersion: '', kind: '', name: '', file, ...obstacle });
}

async function isInOverlay({ head }: Workspace, top: string, path: string): Promise<boolean> {
  for (const folder of ancestry(top, path).slice(0, -1)) if (await kustomizationIn(head, folder)) return true;
  return false;
}

async function namesKind({ head }: Workspace, path: string): Promise<boolean> {
  if ((await head.follow(path))?.type !== 'file') return true;
  return /\bapiVersion\b/.test(Buffer.from(await head.read(path)).toString('latin1'));
}
