import { join, resolve } from 'node:path';
import { kindKey, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { PostRenderStrategy } from '../../../shared/tools/flux/helm-versions.ts';
import { requirePostRenderable } from '../../../shared/tools/flux/post-renderer.ts';
import { withOwnerMetadata } from '../../../shared/tools/flux/spec.ts';
import { isHook } from '../../../shared/tools/helm/hooks.ts';
import { type JsonObject, listIn, objectIn, objectsIn } from '../../../shared/value/json.ts';
import { stringifyYaml } from '../../../shared/value/yaml/write.ts';
import { readOverlay } from '../../render/kustomize/overlay.ts';
import { renderOverlay } from '../../render/kustomize/render-overlay.ts';
import type { RenderState } from '../../render/renderer.ts';
import { Trust } from '../../render/trust.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { memoryTree } from '../../system/files/memory-tree.ts';

const FOLDER = resolve('/post-render');
const INPUT = 'chart.yaml';

/** What helm-controller makes of a chart's objects and hooks. */
export async function postRendered(
  manifests: readonly Manifest[],
  release: JsonObject,
  strategy: PostRenderStrategy,
  state: RenderState,
): Promise<readonly Manifest[]> {
  if (strategy === 'combined') return edited(manifests, release, state);
  const hooks = manifests.filter(({ object }) => isHook(object));
  const members = await edited(
    manifests.filter(({ object }) => !isHook(object)),
    release,
    state,
  );
  return [...members, ...(strategy === 'separate' ? await edited(hooks, release, state) : hooks)];
}

/** Runs the `postRenderers`, each on what the one before it made, and then adds the release's metadata. */
async function edited(manifests: readonly Manifest[], release: JsonObject, state: RenderState): Promise<Manifest[]> {
  const renderers = objectsIn(release, 'spec', 'postRenderers').filter(({ kustomize }) => kustomize);
  requirePostRenderable(manifests, renderers.length > 0);
  let current = manifests;
  for (const renderer of renderers) {
    const [patches, images] = ['patches', 'images'].map((key) => listIn(renderer, 'kustomize', key));
    if (current.length > 0 && (patches?.length || images?.length))
      current = await kustomized(current, { patches: patches ?? [], images: images ?? [] }, state);
  }
  return current.map((each) => withOwnerMetadata(each, refOf(release), objectIn(release, 'spec', 'commonMetadata')));
}

export async function kustomized(
  manifests: readonly Manifest[],
  edits: JsonObject,
  state: RenderState,
): Promise<Manifest[]> {
  const input = manifests.map(({ object }) => stringifyYaml(object)).join('---\n');
  const tree = memoryTree(FOLDER, new Map([[INPUT, Buffer.from(input)]]));
  const overlay = await readOverlay(tree, join(FOLDER, 'kustomization.yaml'), () => ({ resources: [INPUT], ...edits }));
  try {
    // A patch that names a URL is not fetched, whoever is trusted.
    const context = { ...state, tree, trust: new Trust() };
    return inPlaceOf(manifests, (await renderOverlay(overlay, { mayBeEmpty: true }, context)).manifests);
  } catch (error) {
    if (!(error instanceof ManifestError) || error instanceof CannotRender) throw error;
    throw new ManifestError(`in a post-renderer, ${error.problem}`);
  }
}

/** Each object takes the place and the file of the one that it was made from. A renamed one is known by its kind. */
function inPlaceOf(given: readonly Manifest[], made: readonly Manifest[]): Manifest[] {
  const keyOf = ({ object }: Manifest): string => refKey(refOf(object));
  const known = new Set(given.map(keyOf));
  const byKey = new Map(made.map((manifest) => [keyOf(manifest), manifest]));
  const renamed = made.filter((manifest) => !known.has(keyOf(manifest)));
  const placed = given.flatMap((manifest) => {
    const isAlike = ({ object }: Manifest): boolean => kindKey(refOf(object)) === kindKey(refOf(manifest.object));
    const index = byKey.has(keyOf(manifest)) ? -1 : renamed.findIndex(isAlike);
    const twin = index < 0 ? byKey.get(keyOf(manifest)) : renamed.splice(index, 1)[0];
    return twin ? [{ ...manifest, object: twin.object }] : [];
  });
  return [...placed, ...renamed.map(({ object }) => ({ object }))];
}
