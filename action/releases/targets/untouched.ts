// Some sources that a change leaves alone still bear on it. A target's plain files are deployed together. A changed CRD or
// Namespace brings the objects that depend on it. And an object that the change adds or removes may be defined elsewhere too.
import { customKindOf } from '../../../shared/apiserver/custom/definition.ts';
import {
  CRD,
  kindKey,
  NAMESPACE,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import type { PlanOptions } from '../../../shared/release/options.ts';
import { equal, type JsonObject } from '../../../shared/value/json.ts';
import { failedRendering, type Render } from '../../render/renderer.ts';
import { ancestry } from '../../system/files/path-pattern.ts';
import { filesContaining } from '../../system/git/repository.ts';
import { SIDES } from '../cluster-view.ts';
import type { RenderedRelease, Sides } from '../declared-release.ts';
import { reachOf } from '../run.ts';
import { deployedAlong, type Targets } from './changed.ts';
import { declareTargets, type TargetRelease, type TargetRun } from './declare.ts';
import { inputsOf } from './sources.ts';

type Rendered = RenderedRelease<TargetRelease>;

/** Each is the same on both sides. git finds other definitions by name, so a change that only edits objects reads no other target. */
export async function findUntouched(
  { base, markers }: Targets,
  changed: readonly Sides<Rendered>[],
  run: TargetRun,
): Promise<Sides<TargetRelease>[]> {
  const reaches = await reachOf(run);
  if (!reaches) return [];
  const [before = [], after = []] = SIDES.map((side) => changed.flatMap((sides) => sides[side] ?? []));
  const plain = [...before, ...after].filter(
    ({ declared, manifests }) => declared.source.type === 'file' && manifests.length > 0,
  );
  const targets = new Set(plain.flatMap(({ declared: { deployment } }) => ('paths' in deployment ? [deployment] : [])));
  const needed = changedPrerequisites(before, after);
  const [removed, added] = [onlyIn(before, after), onlyIn(after, before)];
  const names = new Set([...removed, ...added].map(({ name }) => name).filter((name) => /^\S+$/.test(name)));
  if (targets.size + needed.size + names.size === 0) return [];

  const naming = names.size > 0 ? await filesContaining(run.root, [...names]) : [];
  const holders = new Set(naming.flatMap((file) => ancestry(run.root, file)));
  const roots = needed.size > 0 ? undefined : [...targets].flatMap(({ paths }) => paths.patterns);
  const files = [
    ...(await run.scope.walk(run.trees.head, roots)),
    ...(naming.length > 0 ? [...naming, ...markers] : []),
  ];
  const gone = new Set(removed.map(refKey));
  const bearing = ({ render, options }: TargetRelease): Render => {
    const bears = ({ object }: Manifest): boolean => {
      const ref = placedRef(object, options);
      return needed.has(kindKey(ref)) || needed.has(ref.namespace) || gone.has(refKey(ref));
    };
    return async () => {
      const { manifests, failure } = await render().catch(failedRendering);
      const definitions = manifests.filter((each) => !bears(each) && names.has(refOf(each.object).name));
      return { manifests: manifests.filter(bears), definitions, ...(failure?.didNotRun && { failure }) };
    };
  };

  return (await declareTargets('head', files, run)).releases.flatMap((release) => {
    const { source, deployment, clusters, inputs } = release;
    // What an overlay has just stopped including is not thereby deployed on its own.
    if (clusters === 'none' || reaches(inputs) || base?.sources.isPartOfAnother(source)) return [];
    const isAlong = source.type === 'file' && 'paths' in deployment && targets.has(deployment);
    if (!isAlong && needed.size === 0 && ![...inputsOf(source)].some((input) => holders.has(input))) return [];
    const same = deployedAlong(isAlong ? release : { ...release, render: bearing(release) });
    return { base: same, head: same };
  });
}

/** The kinds whose CRDs differ between the sides, and the Namespaces that come or go. */
function changedPrerequisites(...sides: (readonly Rendered[])[]): Set<string> {
  const [before, after] = sides.map((side) => {
    const objects = side.flatMap(({ manifests }) => manifests.map(({ object }) => object));
    const entries = objects.flatMap((object): [string, JsonObject][] => {
      const ref = refOf(object);
      if (sameKind(ref, CRD)) return [[kindKey(customKindOf(object)), object]];
      return sameKind(ref, NAMESPACE) ? [[ref.name, {}]] : [];
    });
    return new Map(entries);
  });
  const keys = [...(before?.keys() ?? []), ...(after?.keys() ?? [])];
  return new Set(keys.filter((key) => !equal(before?.get(key), after?.get(key))));
}

/** The objects that one side sends to a cluster, and the other does not. */
function onlyIn(one: readonly Rendered[], other: readonly Rendered[]): ObjectRef[] {
  const entries = (side: readonly Rendered[]): [string, ObjectRef][] =>
    side.flatMap(({ manifests, options, declared }) =>
      manifests
        .map(({ object }) => placedRef(object, options))
        .map((ref): [string, ObjectRef] => [`${declared.destination} ${refKey(ref)}`, ref]),
    );
  const others = new Map(entries(other));
  return entries(one).flatMap(([key, ref]) => (others.has(key) ? [] : ref));
}

/** Without the kind's schema, every object counts as namespaced. */
function placedRef(object: JsonObject, { namespace = 'default' }: PlanOptions): ObjectRef {
  const ref = refOf(object);
  return { ...ref, namespace: ref.namespace || namespace };
}
