import { describeRef, NAMESPACE, namespaceRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { isSameRelease, optionsOf, reinstalls, retriesOf, targetOf } from '../../../shared/tools/flux/helm-release.ts';
import { inventoryOf } from '../../../shared/tools/flux/inventory.ts';
import { HELM_GROUP } from '../../../shared/tools/flux/references.ts';
import { FLUX_SETTINGS } from '../../../shared/tools/flux/settings.ts';
import { dependenciesOf, fieldsIn, parentOf, releaseIdOf } from '../../../shared/tools/flux/spec.ts';
import { getIn, isEmpty, type JsonObject, objectIn, objectsIn } from '../../../shared/value/json.ts';
import { Inputs } from '../../render/inputs.ts';
import type { Controller, ControllerContext } from '../controller.ts';
import type { DeclaredRelease } from '../declared-release.ts';
import { chartSourceOf } from './chart.ts';
import { controllerFlags, destinationOf, lacksAccount, replacedPeers, sourceRefusal, suspended } from './common.ts';
import { referencesOf } from './references.ts';

/** Flux's helm-controller. It upgrades a release only for another chart, other values or other post-rendering. */
export const helmReleases: Controller = {
  kind: { group: HELM_GROUP, kind: 'HelmRelease' },
  tables: FLUX_SETTINGS,
  async declared(object, context) {
    const ref = refOf(object);
    const spec = objectIn(object, 'spec') ?? {};
    const chart = await chartSourceOf(object, context);
    const references = await referencesOf(objectsIn(spec, 'valuesFrom'), object, context);
    const rendered = context.rendered(ref);
    const own = rendered?.manifest;
    const flags = await controllerFlags('helm', context);
    const refusal = (await sourceRefusal('helm', object, context)) ?? (await storageRefusal(object, context));
    // Under a new name, it still shares its Helm release with the old object, which uninstalls that.
    const isRenamed = (await replacedPeers(object, context)).some((old) => isSameRelease(old, object));
    const parent = rendered && parentOf(object);
    const values = objectIn(spec, 'values') ?? {};

    // Drift correction that is switched on undoes live edits, as an upgrade does.
    const live = await context.liveObject(ref);
    const [corrects, corrected] = [object, live.state === 'present' ? live.object : {}].map(
      (each) => getIn(each, 'spec', 'driftDetection', 'mode') === 'enabled',
    );
    const release: DeclaredRelease = {
      id: releaseIdOf(ref),
      options: optionsOf(object, isRenamed || (context.side === 'head' && reinstalls(object, chart.name)), flags),
      compared: {},
      after: [...dependenciesOf(object).map(releaseIdOf), ...(parent ? [parent] : [])],
      destination: destinationOf(spec, context),
      settings: [
        { ...targetOf(object) },
        refusal ?? chart.settings,
        isRenamed,
        [isEmpty(values) ? null : values, references.settings, own?.unknownValues?.map(({ from = '' }) => from) ?? []],
        fieldsIn(spec, ['postRenderers', 'commonMetadata']),
        Boolean(corrects && !corrected),
        retriesOf(object),
      ],
      restsOnUnknowns: references.restsOnUnknowns || own?.unknownValues !== undefined,
      inputs: chart.inputs ?? new Inputs(),
      // Where Flux corrects drift, an edit does not last until the next commit.
      triggers: chart.followsCommits && !corrects ? new Inputs().addFolder(context.root) : undefined,
      idle:
        chart.waitsForVersion && context.trees.base
          ? `The chart of ${describeRef(ref)} changes, but not its version. Flux deploys that change only with a new version.`
          : undefined,
      remotes: chart.remotes,
      inventory: () => inventoryOf(object),
      uninstalls: spec.kubeConfig !== undefined || !(await lacksAccount(object, flags, context)),
      standIn: (reason) => ({ code: 'release-unrendered', message: `${describeRef(ref)}: ${reason}` }),
      async render() {
        if (refusal) throw new ManifestError(refusal, own?.file);
        const { renderHelmRelease } = await import('./render-release.ts');
        return renderHelmRelease({ object, own, chart, references, release, flags }, context);
      },
    };
    return spec.suspend === true ? { ...suspended(release, context), idle: undefined, triggers: undefined } : release;
  },
};

/** Helm stores its record first, and creates at most the release's own namespace. */
async function storageRefusal(object: JsonObject, context: ControllerContext): Promise<string | undefined> {
  const { namespace, storageNamespace: name } = targetOf(object);
  const isCreated = name === namespace && getIn(object, 'spec', 'install', 'createNamespace') === true;
  if (name === refOf(object).namespace || isCreated || getIn(object, 'spec', 'kubeConfig')) return undefined;
  if ((await context.liveObject(namespaceRef(name))).state !== 'absent') return undefined;
  const isAdded = (await context.list(NAMESPACE)).some((each) => refOf(each).name === name);
  return isAdded ? undefined : `its storageNamespace, ${name}, does not exist`;
}
