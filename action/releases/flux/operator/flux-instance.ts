import { describeRef, refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../../shared/release/manifest/read-manifests.ts';
import { inheritedDoubts, withInheritedDoubts } from '../../../../shared/tools/flux/inherited.ts';
import { FLUX_INSTANCE, isDisabled, OPERATOR_MANAGER } from '../../../../shared/tools/flux/operator/kinds.ts';
import { FLUX_INSTANCE_SETTINGS, INSTALLING_FIELDS } from '../../../../shared/tools/flux/operator/settings.ts';
import { syncObjects } from '../../../../shared/tools/flux/operator/sync.ts';
import { fieldsIn, releaseIdOf } from '../../../../shared/tools/flux/spec.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../../shared/value/json.ts';
import { Inputs } from '../../../render/inputs.ts';
import { CannotRender } from '../../../system/files/cannot-render.ts';
import type { Controller, ControllerContext } from '../../controller.ts';
import type { DeclaredRelease } from '../../declared-release.ts';
import { suspended } from '../common.ts';
import { kustomized } from '../post-render.ts';

const PARTIAL = 'the Flux Operator may set more of it than its FluxInstance shows';

/** Of all that the Flux Operator makes for a FluxInstance, the two objects that lead to a repository. */
export const fluxInstances: Controller = {
  kind: FLUX_INSTANCE,
  tables: [FLUX_INSTANCE_SETTINGS],
  async declared(object, context) {
    const ref = refOf(object);
    const own = context.rendered(ref)?.manifest;
    const release: DeclaredRelease = {
      id: releaseIdOf(ref),
      options: {
        deployer: 'flux',
        fieldManager: OPERATOR_MANAGER,
        release: ref.name,
        prune: false,
        flux: { controller: 'operator', namespace: ref.namespace },
      },
      destination: context.cluster,
      settings: fieldsIn(objectIn(object, 'spec') ?? {}, ['sync', ...INSTALLING_FIELDS.split(' ')]),
      restsOnUnknowns: own?.unknownValues !== undefined,
      inputs: new Inputs(),
      async render() {
        const live = await context.liveObject(ref);
        if (!getIn(object, 'spec', 'sync') && live.state === 'present' && getIn(live.object, 'spec', 'sync'))
          throw new CannotRender(
            'without its sync, the operator may delete the root Kustomization and all below it',
            own?.file,
          );
        const doubts = inheritedDoubts(own ? [own] : []);
        const manifests = (await patched(object, context)).map((each) =>
          withInheritedDoubts({ ...each, file: own?.file, partial: PARTIAL, secrets: own?.secrets }, doubts),
        );
        const message = `${describeRef(ref)} also installs Flux's controllers, which are not rendered.`;
        return { manifests, unchecked: [{ code: 'setting-unmodelled', message }] };
      },
    };
    return isDisabled(object) ? suspended(release, context) : release;
  },
};

async function patched(instance: JsonObject, context: ControllerContext): Promise<readonly Manifest[]> {
  const manifests = syncObjects(instance).map((object) => ({ object }));
  const kinds = manifests.map(({ object }) => refOf(object).kind);
  // The others are for the controllers.
  const patches = objectsIn(instance, 'spec', 'kustomize', 'patches').filter((entry) =>
    kinds.some((kind) =>
      (stringIn(entry, 'target', 'kind') ?? (entry.target ? '' : stringIn(entry, 'patch')))?.includes(kind),
    ),
  );
  if (patches.length === 0) return manifests;
  return kustomized(manifests, { patches }, context).catch((error: unknown) => {
    throw error instanceof ManifestError
      ? new CannotRender(`${error.problem}. That may be only because ${PARTIAL}`)
      : error;
  });
}
