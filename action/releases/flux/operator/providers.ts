import { describeRef, type ObjectRef, refKey, refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import { isSelected } from '../../../../shared/cluster/admission/matching.ts';
import { ManifestError } from '../../../../shared/release/manifest/read-manifests.ts';
import type { Unchecked } from '../../../../shared/release/report/report.ts';
import { exportedInputs } from '../../../../shared/tools/flux/operator/inputs.ts';
import { INPUT_PROVIDER } from '../../../../shared/tools/flux/operator/kinds.ts';
import { compareText, type JsonObject, objectIn, objectsIn, stringIn } from '../../../../shared/value/json.ts';
import { CannotRender } from '../../../system/files/cannot-render.ts';
import type { ControllerContext } from '../../controller.ts';

/** What a ResourceSet's `inputsFrom` leads to. */
export interface Providers {
  readonly objects: readonly JsonObject[];
  /** Why the set cannot be rendered from them. */
  readonly problem?: ManifestError;
}

export async function providersOf(set: JsonObject, context: ControllerContext): Promise<Providers> {
  const { namespace } = refOf(set);
  const found = new Map<string, JsonObject>();
  const failed = (problem: ManifestError): Providers => ({ objects: [], problem });
  for (const entry of objectsIn(set, 'spec', 'inputsFrom')) {
    const name = stringIn(entry, 'name');
    if (name) {
      const ref: ObjectRef = { ...INPUT_PROVIDER, namespace, name };
      const lookup = await context.get(ref);
      if (lookup.state === 'absent') return failed(new ManifestError(`${describeRef(ref)} does not exist`));
      if (lookup.state !== 'present')
        return failed(new CannotRender(`${describeRef(ref)} cannot be read: ${lookup.reason}`));
      found.set(refKey(ref), lookup.object);
      continue;
    }
    const gap = await context.preload(INPUT_PROVIDER);
    if (gap) return failed(new CannotRender(`which providers it selects is not known: ${gap.reason}`));
    for (const each of await context.list(INPUT_PROVIDER)) {
      if (
        refOf(each).namespace === namespace &&
        isSelected(objectIn(entry, 'selector'), objectIn(each, 'metadata', 'labels'))
      )
        found.set(refKey(refOf(each)), each);
    }
  }
  return { objects: [...found].sort(([a], [b]) => compareText(a, b)).map(([, object]) => object) };
}

/** For each that asks another service, and that is new or edited. */
export function unaskedAmong({ objects }: Providers, context: ControllerContext): Unchecked[] {
  return objects.flatMap((provider) => {
    const ref = refOf(provider);
    const isNew = exportedInputs(provider) === undefined;
    if (stringIn(provider, 'spec', 'type') === 'Static' || !(isNew || context.rendered(ref)?.isEdited)) return [];
    const taken = isNew
      ? 'no inputs, as it has exported none yet'
      : 'the inputs that it last exported, whatever its edit does';
    return {
      code: 'generator-not-run',
      message: `${describeRef(ref)} asks another service, and is taken to give ${taken}.`,
    };
  });
}
