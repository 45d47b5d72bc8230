import { describeRef, type ObjectRef, refOf } from '../../../../shared/apiserver/meta/object-ref.ts';
import { objectOf } from '../../../../shared/cluster/cluster.ts';
import type { Unchecked } from '../../../../shared/release/report/report.ts';
import { flagsOf } from '../../../../shared/tools/flux/controller-flags.ts';
import { inventoryOf } from '../../../../shared/tools/flux/inventory.ts';
import {
  isDisabled,
  OPERATOR_MANAGER,
  operatorAnnotation,
  RESOURCE_SET,
  sparedByOperator,
} from '../../../../shared/tools/flux/operator/kinds.ts';
import { RESOURCE_SET_SETTINGS } from '../../../../shared/tools/flux/operator/settings.ts';
import { templatesOf } from './templates.ts';
import { refIn } from '../../../../shared/tools/flux/references.ts';
import { fieldsIn, identityOf, parentOf, releaseIdOf } from '../../../../shared/tools/flux/spec.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../../shared/value/json.ts';
import { Inputs } from '../../../render/inputs.ts';
import type { Controller, ControllerContext } from '../../controller.ts';
import type { DeclaredRelease } from '../../declared-release.ts';
import { suspended } from '../common.ts';
import { copiedSources } from './copies.ts';
import { providersOf, unaskedAmong } from './providers.ts';
import { renderSet } from './render-set.ts';

const RENDERED_FIELDS = [
  'resources',
  'resourcesTemplate',
  'steps',
  'inputs',
  'inputsFrom',
  'inputStrategy',
  'commonMetadata',
];
const OPERATOR = { group: 'apps', kind: 'Deployment', namespace: 'flux-system', name: 'flux-operator' };

/** The Flux Operator's controller for ResourceSets. */
export const resourceSets: Controller = {
  kind: RESOURCE_SET,
  tables: [RESOURCE_SET_SETTINGS],
  async declared(object, context) {
    const ref = refOf(object);
    const spec = objectIn(object, 'spec') ?? {};
    const providers = await providersOf(object, context);
    const operator = objectOf(await context.liveObject(OPERATOR));
    const { defaultAccount = variableOf(operator, 'DEFAULT_SERVICE_ACCOUNT'), overrideManagers } = flagsOf(operator);
    const awaited = objectsIn(spec, 'dependsOn').map((entry) => refIn(entry, refOf(entry).group, ''));
    const parent = getIn(object, 'metadata', 'uid') ? undefined : parentOf(object);
    const manifests = [object, ...providers.objects].flatMap((each) => context.rendered(refOf(each))?.manifest ?? []);
    const copied = copiedSources(templatesOf(spec), object).flatMap((each) => context.rendered(each) ?? []);
    const waits = await missingAmong(awaited, ref, context);

    const release: DeclaredRelease = {
      id: releaseIdOf(ref),
      options: {
        deployer: 'flux',
        fieldManager: OPERATOR_MANAGER,
        release: ref.name,
        prune: true,
        identity: identityOf(object, defaultAccount),
        flux: {
          controller: 'operator',
          namespace: ref.namespace,
          hasSteps: objectsIn(spec, 'steps').length > 0,
          force: operatorAnnotation(object, 'force')?.toLowerCase() === 'enabled',
          overrideManagers: [...overrideManagers, ...(variableOf(operator, 'OVERRIDE_MANAGERS')?.split(',') ?? [])],
        },
      },
      after: [...awaited.map(releaseIdOf), ...(parent ? [parent] : [])],
      destination: context.cluster,
      settings: [
        fieldsIn(spec, RENDERED_FIELDS),
        providers.problem?.problem ?? providers.objects.map((each) => [refOf(each).name, each.spec ?? null]),
        copied.filter(({ isEdited }) => isEdited).map(({ manifest }) => manifest?.object ?? null),
        manifests.flatMap(({ unknownValues = [] }) => unknownValues.map(({ from = '' }) => from)),
        waits.length,
      ],
      restsOnUnknowns: manifests.some(({ unknownValues }) => unknownValues),
      inputs: new Inputs(),
      inventory: () => inventoryOf(object),
      uninstalls: true,
      spares: (live) => sparedByOperator(live, ref) !== undefined,
      standIn: (reason) => ({ code: 'release-unrendered', message: `${describeRef(ref)}: ${reason}` }),
      async render() {
        if (providers.problem) throw providers.problem;
        const rendering = await renderSet({ object, providers: providers.objects, manifests }, context);
        return {
          ...rendering,
          unchecked: [...waits, ...unaskedAmong(providers, context), ...(rendering.unchecked ?? [])],
        };
      },
    };
    return isDisabled(object) ? suspended(release, context) : release;
  },
};

function variableOf(deployment: JsonObject | undefined, name: string): string | undefined {
  const variables = objectsIn(deployment, 'spec', 'template', 'spec', 'containers').flatMap((each) =>
    objectsIn(each, 'env'),
  );
  return (
    stringIn(
      variables.find((each) => each.name === name),
      'value',
    ) || undefined
  );
}

/** The walk knows only namespaced objects as the change leaves them. */
async function missingAmong(
  awaited: readonly ObjectRef[],
  set: ObjectRef,
  context: ControllerContext,
): Promise<Unchecked[]> {
  const notes = awaited.map(async (ref): Promise<Unchecked[]> => {
    if (!ref.namespace || (await context.get(ref)).state !== 'absent') return [];
    const message = `${describeRef(set)} depends on ${describeRef(ref)}, which does not exist. None of it is deployed until that does.`;
    return [{ code: 'release-waits', message }];
  });
  return (await Promise.all(notes)).flat();
}
