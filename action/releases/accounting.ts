// Every changed file is accounted for. A render read it; or it is excluded, left out by a release's own settings or waiting
// for a promotion; or no tool could deploy it. This is about the others, which a cluster that is not seen here may deploy.
import { basename } from 'node:path';
import { refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../shared/release/manifest/manifest.ts';
import { NO_MANIFEST } from '../../shared/release/manifest/read-manifests.ts';
import type { Release } from '../../shared/release/release.ts';
import { bareEntry, type ObjectReport, type ReportParts, type Unchecked } from '../../shared/release/report/report.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import { equal, type Json, stringIn } from '../../shared/value/json.ts';
import { Inputs } from '../render/inputs.ts';
import { kustomizationIn } from '../render/kustomize/overlay.ts';
import { ancestry } from '../system/files/path-pattern.ts';
import type { Tree } from '../system/files/tree.ts';
import { bothSides, type RenderedRelease, type Sides } from './declared-release.ts';
import {
  isForOtherTool,
  isForPeople,
  isHidden,
  isSpareValues,
  looksLikeValues,
  makesManifests,
  MAY_BECOME_MANIFESTS,
  mayBeSpare,
} from './deployable.ts';
import type { Run } from './run.ts';
import type { Targets } from './targets/changed.ts';
import { NOWHERE, type TargetRelease, type TargetRun } from './targets/declare.ts';
import { inputsOf } from './targets/sources.ts';
import { holdsDocument } from './targets/target-releases.ts';

const EXCLUDE = 'If nothing deploys it, list it under "exclude" in .fieldgate.yaml, on the base branch';
const NO_RULE =
  'no rule maps it to a cluster: add its path to "targets" or "exclude" in .fieldgate.yaml, on the base branch';
const NOT_READ = `no release that this check can see reads it. If another cluster deploys it, sync that one, and check without --cluster. ${EXCLUDE}`;
const NO_OBJECT = `it lies under a target but yields no object. ${EXCLUDE}`;

type Part = RenderedRelease<TargetRelease>;

/** The changed files that these inputs do not account for. */
export async function unreadBy(read: Inputs, files: readonly string[], run: Run): Promise<string[]> {
  const unread: string[] = [];
  for (const file of files) {
    if (isForPeople(file) || run.config.exclude.covers(file)) continue;
    const isUnread = !read.reads(file) || (await isSpareValues(file, read, run));
    if (isUnread && !(await read.leavesOut(file))) unread.push(file);
  }
  return unread;
}

/** Helm does not tell which of a chart's files it opened. One that changes no render is taken to be another cluster's. */
export async function unopenedFiles(
  releases: readonly Sides<RenderedRelease>[],
  waiting: Inputs,
  run: Run,
): Promise<ReportParts> {
  const objectsOf = (release?: Release): Json[] => release?.manifests.map(({ object }) => object) ?? [];
  const isIdle = ({ base, head }: Sides<RenderedRelease>): boolean =>
    base !== undefined && !head?.failure && equal(objectsOf(base), objectsOf(head));
  const inputsOfAll = (some: readonly Sides<RenderedRelease>[]): Inputs =>
    Inputs.ofAll(bothSides(some).map(({ declared }) => declared));
  const [all, changed] = [inputsOfAll(releases), inputsOfAll(releases.filter((sides) => !isIdle(sides)))];
  const objects: ObjectReport[] = [];
  for (const path of await unreadBy(changed, (await run.diff)?.files ?? [], run)) {
    if (!waiting.reads(path) && (await mayBeSpare(path, all, run))) objects.push(unknownEntry(path, NOT_READ, run));
  }
  return { objects };
}

/** What the report says of the files that gave no release for a cluster. */
export async function accountForFiles(
  targets: Targets,
  releases: readonly Sides<Part>[],
  run: TargetRun,
): Promise<ReportParts> {
  const { root, trees, scope, deployed = new Inputs() } = run;
  const diff = await run.diff;
  const parts = bothSides(releases);
  const strays = parts.filter(({ declared }) => declared.destination === NOWHERE);
  const mapped = parts.filter(({ declared }) => declared.destination !== NOWHERE);
  const read = Inputs.ofAll([{ inputs: deployed }, ...mapped.map(({ declared }) => declared)]);
  const unread = await unreadBy(deployed, diff?.files ?? [], run);
  const isOpen = new Set(unread.filter((file) => !deployed.reads(file)).flatMap((file) => ancestry(root, file)));
  const reason = run.config.targets.length > 0 || !run.deployed ? NO_RULE : NOT_READ;
  const entries = new Map<string, ObjectReport>();
  const add = (path: string, why: string, manifest?: Manifest): void => {
    const entry = unknownEntry(path, why, run, manifest);
    keptIn(entries, JSON.stringify([path, entry.kind, entry.namespace, entry.name]), () => entry);
  };

  for (const part of strays) {
    const { source } = part.declared;
    if (run.isAccounted && ![...inputsOf(source)].some((input) => isOpen.has(input))) continue;
    if (read.reads(source.file)) continue;
    for (const manifest of await standsFor(part, read, run)) add(source.file, reason, manifest);
  }
  const unchecked = targetsElsewhere(run);
  const foreign = new Set(
    mapped.flatMap(({ skipped, declared }) => (skipped === NO_MANIFEST ? declared.source.file : [])),
  );
  for (const path of unread.filter((file) => scope.wants(file))) {
    const top = diff?.headFiles.has(path) ? await targetAround(path, run) : undefined;
    if (await isSpareValues(path, read, run)) {
      if (run.isAccounted) add(path, NOT_READ);
    } else if (top === undefined) {
      if (run.isAccounted && makesManifests(path) && !read.reads(path) && !targets.head.sources.holds(path))
        add(path, reason);
    } else if (foreign.has(path) || !targets.head.sources.holds(path)) {
      if (MAY_BECOME_MANIFESTS.test(path) || (await namesKind(trees.head, path))) add(path, NO_OBJECT);
      else
        unchecked.push({
          code: 'file-unread',
          message: `${trees.head.nameOf(path)} lies under a target, and no render reads it.`,
        });
    }
  }

  const skipped = new Map(
    targets.head.leftOut.map(({ file }) => [file, 'the kustomization above it does not list it']),
  );
  for (const { head } of releases) if (head?.skipped) skipped.set(head.declared.source.file, head.skipped);
  const skippedFiles = [...skipped]
    .filter(([file]) => !deployed.reads(file))
    .map(([file, why]) => ({ file: trees.head.nameOf(file), reason: why }));
  return { objects: [...entries.values()], unchecked, skippedFiles };
}

function unknownEntry(path: string, reason: string, { trees }: Run, manifest?: Manifest): ObjectReport {
  const { object = {}, line } = manifest ?? {};
  const { kind, namespace, name } = refOf(object);
  const identity = { apiVersion: stringIn(object, 'apiVersion') ?? '', kind, ...(namespace && { namespace }), name };
  return bareEntry({ ...identity, file: trees.head.nameOf(path), line, outcome: 'unknown', reason });
}

/** The objects that stand for a source which goes to no cluster. An overlay or a chart is not rendered, so it has one. */
async function standsFor(part: Part, read: Inputs, { root, trees }: TargetRun): Promise<readonly Manifest[]> {
  const { declared, manifests, definitions = [], failure, skipped } = part;
  const { type, path } = declared.source;
  if (type === 'command') return [{ object: {} }];
  if (type !== 'file') {
    const [apiVersion, kind] =
      type === 'chart' ? ['v2', 'Chart'] : ['kustomize.config.k8s.io/v1beta1', 'Kustomization'];
    return [{ object: { apiVersion, kind, metadata: { name: basename(path) } } }];
  }
  const tree = (await trees.head.has(path)) ? trees.head : (trees.base ?? trees.head);
  const isDeployable = looksLikeValues(root, path, read) || makesManifests(path);
  if (failure ? isDeployable || (await namesKind(tree, path)) : skipped === NO_MANIFEST && isDeployable)
    return [{ object: {} }];
  const objects = [...manifests, ...definitions].filter((each) => !isForOtherTool(each));
  return declared.clusters === 'none' ? objects : objects.filter((each) => !holdsDocument(each));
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

/** The top of the target whose plain files this one lies among. */
async function targetAround(path: string, { config, choice, trees }: TargetRun): Promise<string | undefined> {
  const here = config.targets.filter(
    ({ clusters }) => choice.clustersOf({ clusters: clusters ?? 'any' })?.length !== 0,
  );
  const top = here.flatMap(({ paths }) => paths.covering(path))[0]?.root;
  if (top === undefined || isHidden(top, path)) return undefined;
  for (const folder of ancestry(top, path).slice(0, -1))
    if (await kustomizationIn(trees.head, folder)) return undefined;
  return top;
}

/** What is no file, such as a submodule that is not checked out, may hold anything. */
async function namesKind(tree: Tree, path: string): Promise<boolean> {
  if ((await tree.follow(path))?.type !== 'file') return true;
  return /\bapiVersion\b|^kind:/m.test(Buffer.from(await tree.read(path)).toString('latin1'));
}
