// helm-controller passes each release through Kustomize's library to label it, which refuses some things that Helm takes.
import { describeRef, refOf } from '../../apiserver/meta/object-ref.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { ManifestError } from '../../release/manifest/read-manifests.ts';
import { getIn, stringIn } from '../../value/json.ts';
import { isHook } from '../helm/hooks.ts';

/** `isBuilt`: one of `postRenderers` comes first, and its build writes each object's annotations anew. */
export function requirePostRenderable(manifests: readonly Manifest[], isBuilt: boolean): void {
  const seen = new Map<string, Manifest>();
  for (const manifest of manifests) {
    const { object, repeatedKeys = [], file } = manifest;
    const ref = refOf(object);
    const refusal = (what: string): ManifestError =>
      new ManifestError(`Flux's post-renderer refuses ${ref.name ? describeRef(ref) : `a ${ref.kind}`}: ${what}`, file);
    const repeated = repeatedKeys.find(
      ({ key }) => !isBuilt || getIn(object, 'metadata', 'annotations', key) === undefined,
    );
    if (repeated) throw refusal(`a map in it repeats the key "${repeated.key}"`);
    if (!ref.name) throw refusal('it has no metadata.name');

    const id = [stringIn(object, 'apiVersion'), ref.kind, ref.namespace || 'default', ref.name].join(' ');
    const twin = seen.get(id);
    if (twin && (isHook(object) || isHook(twin.object)))
      throw refusal('the chart has it twice, as a hook too. From Flux 2.9 on, postRenderStrategy: nohooks allows that');
    if (twin) throw refusal('the chart has it twice');
    seen.set(id, manifest);
  }
}
