import { describeRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { inventoryOf } from '../../../shared/tools/flux/inventory.ts';
import { fieldsIn, releaseIdOf } from '../../../shared/tools/flux/spec.ts';
import { type JsonObject, objectIn, stringIn } from '../../../shared/value/json.ts';
import { Inputs } from '../../render/inputs.ts';
import type { Controller, ControllerContext } from '../controller.ts';

const RESOURCE_SET = { group: 'fluxcd.controlplane.io', kind: 'ResourceSet' };
const TEMPLATE_FIELDS = ['resources', 'resourcesTemplate', 'inputs', 'inputsFrom', 'inputStrategy', 'commonMetadata'];

/** The Flux Operator's templates are not rendered. A change to one must still not pass for checked. */
export const resourceSets: Controller = {
  kind: RESOURCE_SET,
  async declared(object, context) {
    const ref = refOf(object);
    const message = `${describeRef(ref)}: what a ResourceSet generates is not rendered.`;
    return {
      id: releaseIdOf(ref),
      options: { deployer: 'flux', prune: true },
      destination: context.cluster,
      settings: fieldsIn(objectIn(object, 'spec') ?? {}, TEMPLATE_FIELDS),
      restsOnUnknowns: true,
      inputs: new Inputs(),
      uninstalls: true,
      // Its inventory counts only when it is deleted, which leaves the base alone.
      render: async () =>
        context.side === 'base'
          ? { manifests: [], inventory: inventoryOf(object) }
          : { manifests: [], unchecked: [{ code: 'release-unrendered', message }] },
    };
  },
};

/** Whether the change edits the ResourceSet that generated an object. */
export function isRegenerated(object: JsonObject, context: ControllerContext): boolean {
  const [name, namespace] = ['name', 'namespace'].map((key) =>
    stringIn(object, 'metadata', 'labels', `resourceset.${RESOURCE_SET.group}/${key}`),
  );
  return Boolean(name && namespace && context.rendered({ ...RESOURCE_SET, namespace, name })?.isEdited);
}
