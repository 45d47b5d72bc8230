import { describeRef, type ObjectRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError, type ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import { EDITING_FIELDS } from '../../../shared/tools/flux/build-edits.ts';
import { withEncryptedApart } from '../../../shared/tools/flux/encrypted.ts';
import { inheritedDoubts, withInheritedDoubts } from '../../../shared/tools/flux/inherited.ts';
import { inventoryOf, withoutPossibleMatches } from '../../../shared/tools/flux/inventory.ts';
import { postBuild } from '../../../shared/tools/flux/post-build.ts';
import { prunesOnDeletion, sparedBy } from '../../../shared/tools/flux/pruning.ts';
import { KUSTOMIZE_GROUP, type Reference, refIn, SOURCE_GROUP } from '../../../shared/tools/flux/references.ts';
import { FLUX_SETTINGS } from '../../../shared/tools/flux/settings.ts';
import {
  dependenciesOf,
  fieldsIn,
  identityOf,
  ignoreRulesIn,
  parentOf,
  releaseIdOf,
  withOwnerMetadata,
} from '../../../shared/tools/flux/spec.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { getIn, type JsonObject, objectIn, objectsIn } from '../../../shared/value/json.ts';
import { counted } from '../../../shared/value/text/wording.ts';
import { Inputs } from '../../render/inputs.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { Controller, ControllerContext } from '../controller.ts';
import type { DeclaredRelease } from '../declared-release.ts';
import { Build } from './build.ts';
import {
  controllerFlags,
  destinationOf,
  endlessWaits,
  lacksAccount,
  replacedPeers,
  sourceRefusal,
  suspended,
} from './common.ts';
import { referencesOf } from './references.ts';
import { type SecretInputs, secretInputsOf, withoutSecrets } from './secret-inputs.ts';
import { sourceOf } from './source.ts';

const RENDERED_FIELDS = [...EDITING_FIELDS, 'path', 'ignoreMissingComponents', 'commonMetadata', 'decryption'];

/** Flux's kustomize-controller. */
export const kustomizations: Controller = {
  kind: { group: KUSTOMIZE_GROUP, kind: 'Kustomization' },
  tables: FLUX_SETTINGS,
  async declared(object, context) {
    const ref = refOf(object);
    const spec = objectIn(object, 'spec') ?? {};
    const source = await sourceOf(refIn(objectIn(spec, 'sourceRef'), SOURCE_GROUP, ref.namespace), context);
    const references = await referencesOf(objectsIn(spec, 'postBuild', 'substituteFrom'), object, context);
    const own = context.rendered(ref)?.manifest;
    const isLost = own?.unknownValues?.some(({ at }) => /^spec\/(?:path|components|sourceRef)/.test(at.join('/')));
    const build = source.own && new Build(source.own, spec);
    const waits = await endlessWaits(object, context);
    const flags = await controllerFlags('kustomize', context);
    const { overrideManagers, isStrict } = flags;
    const refusal = await sourceRefusal('kustomize', object, context);
    // One that is live builds each new commit by itself.
    const parent = getIn(object, 'metadata', 'uid') ? undefined : parentOf(object);
    const replaced = (await replacedPeers(object, context)).filter(prunesOnDeletion);
    const { substitute = {}, substituteStrategy } = objectIn(spec, 'postBuild') ?? {};

    const release: DeclaredRelease = {
      id: releaseIdOf(ref),
      options: {
        deployer: 'flux',
        release: ref.name,
        prune: spec.prune === true,
        identity: identityOf(object, flags.defaultAccount),
        flux: {
          controller: 'kustomize',
          namespace: ref.namespace,
          force: spec.force === true,
          succeeds: replaced.map(refOf),
          overrideManagers,
          hasIgnore: flags.hasIgnore,
          earlyKinds: flags.earlyKinds,
          ignore: ignoreRulesIn(objectsIn(spec, 'ignore')),
        },
      },
      after: [...dependenciesOf(object).map(releaseIdOf), ...(parent ? [parent] : [])],
      destination: destinationOf(spec, context),
      settings: [
        fieldsIn(spec, RENDERED_FIELDS),
        refusal ?? source.settings,
        [substitute, substituteStrategy === 'Always', references.settings],
        [own?.unknownValues?.map(({ from = '' }) => from) ?? [], waits.length, replaced.length],
      ],
      restsOnUnknowns: references.restsOnUnknowns || own?.unknownValues !== undefined,
      inputs: isLost ? new Inputs().addFolder(context.root) : ((await build?.inputs(context.root)) ?? new Inputs()),
      remotes: source.remotes,
      inventory: () => inventoryOf(object),
      uninstalls: prunesOnDeletion(object) && !(await lacksAccount(object, flags, context)),
      spares: (live) => sparedBy(live, ref) !== undefined,
      standIn: (reason) => ({
        code: 'release-unrendered',
        message: `Kustomization ${ref.namespace}/${ref.name}: ${reason}`,
      }),
      async render() {
        if (refusal) throw new ManifestError(refusal, own?.file);
        if (isLost) throw new CannotRender('what it builds depends on a variable that is not known');
        const artifact = await source.open();
        const read = await references.read();
        const given = await secretInputsOf(object, read, context);
        const rendering = await (artifact === build?.artifact ? build : new Build(artifact, spec))
          .run(context, flags)
          .then((built) => finished(built, object, { read, isStrict, own, ...given }))
          .catch((error: unknown) => Promise.reject(withoutSecrets(error, given)));
        const races = replaced.flatMap((old) => raceWith(old, ref, rendering.manifests));
        const claimantsOf = spec.kubeConfig ? undefined : await claimants(context);
        return { ...rendering, claimantsOf, unchecked: [...waits, ...(rendering.unchecked ?? [])], notes: races };
      },
    };
    return spec.suspend === true ? suspended(release, context) : release;
  },
};

/** Finds the Kustomizations that last deployed an object to their own cluster. */
function claimants(context: ControllerContext): Promise<Rendering['claimantsOf']> {
  return context.once(`claimants ${context.cluster}`, async () => {
    const owners = (await context.liveObjects(kustomizations.kind)).filter(
      (each) => !getIn(each, 'spec', 'kubeConfig'),
    );
    const claims = groupedBy(
      owners.flatMap((owner) => inventoryOf(owner)?.map(({ object }) => ({ owner, object })) ?? []),
      ({ object }) => refKey(refOf(object)),
    );
    return (ref: ObjectRef) => claims.get(refKey(ref))?.map(({ owner }) => owner) ?? [];
  });
}

/** A note if the new Kustomization takes objects over from one that the same change deletes. */
function raceWith(old: JsonObject, ref: ObjectRef, manifests: readonly Manifest[]): string[] {
  const held = new Set(inventoryOf(old)?.map(({ object }) => refKey(refOf(object))));
  const { length } = manifests.filter(({ object }) => held.has(refKey(refOf(object))));
  if (length === 0) return [];
  return [
    `${describeRef(ref)} takes over ${counted(length, 'object')} from ${describeRef(refOf(old))}, which is deleted. ` +
      'Flux may delete them and create them again. To prevent that, first deploy the old one with deletionPolicy: Orphan.',
  ];
}

/** What the controller does between the build and the first request. `own` is the Kustomization's own manifest. */
function finished(
  built: ManifestFile,
  object: JsonObject,
  given: SecretInputs & { read: readonly Reference[]; isStrict: boolean; own?: Manifest },
): Rendering {
  const { read, isStrict, own, secrets, takesSecretValues } = given;
  const spec = objectIn(object, 'spec') ?? {};
  const inherited = inheritedDoubts(
    [own, ...read.map(({ manifest }) => manifest)].filter((each) => each !== undefined),
  );
  const { manifests: plain, encrypted = [] } = withEncryptedApart(built, objectIn(spec, 'decryption') !== undefined);
  const inputs = { references: read, isStrict, inherited, secrets };
  const { manifests, unchecked } = postBuild([...plain, ...encrypted], objectIn(spec, 'postBuild') ?? {}, inputs);
  const all = manifests
    .map((manifest) => withOwnerMetadata(manifest, refOf(object), objectIn(spec, 'commonMetadata')))
    .map((manifest) => withInheritedDoubts(manifest, inherited))
    .map((manifest) =>
      secrets.length > 0 ? { ...manifest, secrets: [...secrets, ...(manifest.secrets ?? [])] } : manifest,
    );
  const rendering = renderingOf([{ manifests: all.slice(0, plain.length), encrypted: all.slice(plain.length) }]);
  const inventory = inventoryOf(object);
  return {
    ...rendering,
    takesSecretValues,
    inventory: inventory && withoutPossibleMatches(inventory, all),
    unchecked: [...unchecked, ...(rendering.unchecked ?? [])],
  };
}
