import { CRD, describeRef, refKey, refOf, sameKind } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import type { ControllerFlags } from '../../../shared/tools/flux/controller-flags.ts';
import { crdsPoliciesOf, lastRevisionOf, targetOf } from '../../../shared/tools/flux/helm-release.ts';
import { releaseValues } from '../../../shared/tools/flux/helm-values.ts';
import { hasHelm4, postRenderStrategyOf, takesOnlyCrds } from '../../../shared/tools/flux/helm-versions.ts';
import { inheritedDoubts, withInheritedDoubts } from '../../../shared/tools/flux/inherited.ts';
import { type Reference, SOURCE_GROUP } from '../../../shared/tools/flux/references.ts';
import { withOwnerMetadata } from '../../../shared/tools/flux/spec.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { findLastRelease } from '../../render/helm/last-release.ts';
import { renderChart } from '../../render/helm/render-chart.ts';
import type { ChartRequest } from '../../render/helm/request.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { ControllerContext } from '../controller.ts';
import type { DeclaredRelease } from '../declared-release.ts';
import type { ChartSource } from './chart.ts';
import { endlessWaits, isAsDeployed, trustedPart } from './common.ts';
import { postRendered } from './post-render.ts';
import type { References } from './references.ts';
import { derivedTexts, secretInputsOf, withoutSecrets } from './secret-inputs.ts';

/** One side's HelmRelease, with what its declaration found. */
export interface HelmRelease {
  readonly object: JsonObject;
  /** Its manifest, if the change renders it. */
  readonly own?: Manifest;
  readonly chart: ChartSource;
  readonly references: References;
  readonly release: DeclaredRelease;
  readonly flags: ControllerFlags;
}

export async function renderHelmRelease(subject: HelmRelease, context: ControllerContext): Promise<Rendering> {
  const { object, own, chart, references, release } = subject;
  const read = await references.read();
  const { values, doubts, unread, secrets } = releaseValues(objectIn(object, 'spec', 'values') ?? {}, read);
  const manifests = [own, ...read.map(({ manifest }) => manifest)].filter((each) => each !== undefined);
  const standIns = { ...inheritedDoubts(manifests), ...doubts };
  const partial = [...unread, ...Object.values(standIns)][0]?.reason;
  await refuseEditedValues(
    object,
    unread.map(({ reference }) => reference),
    context,
  );
  if (own?.unknownValues?.some(({ at }) => /^spec\/(?:chart|releaseName|\w+Namespace)/.test(at.join('/')))) {
    throw new CannotRender('its chart, its name or its namespace depends on a variable that is not known', own.file);
  }

  if (!context.clusters.includes(release.destination)) return { manifests: [] };
  const live = await context.open(release.destination);
  const chartContext = { ...context, live, trust: context.trust.with(await liveChartSources(context)) };
  const given = await secretInputsOf(object, read, context);
  const render = async (inline: JsonObject): Promise<Rendering> => {
    const { tree = context.tree, ...found } = await chart.open(chartContext);
    const request = { ...requestOf(subject, context, partial !== undefined), ...found, values: [{ inline }] };
    return renderChart(request, { ...chartContext, tree });
  };
  const rendering = await render(values).catch(async (error: unknown): Promise<Rendering> => {
    const failure = explained(withoutSecrets(error, given), own, partial);
    const recorded = context.side === 'base' && !release.inventory?.() && (await recordedObjects(object, live));
    if (!recorded || !(failure instanceof CannotRender)) throw failure;
    return { manifests: [], inventory: recorded, failure: { outcome: 'unknown', reason: failure.problem } };
  });

  const derived = await derivedTexts(rendering, values, given, render);
  const hidden = [...secrets, ...given.secrets, ...derived, ...manifests.flatMap((each) => each.secrets ?? [])];
  const marked = (manifest: Manifest): Manifest => ({
    ...withInheritedDoubts(manifest, standIns),
    file: manifest.file ?? own?.file,
    ...(hidden.length > 0 && { secrets: hidden }),
    ...(partial !== undefined && { partial }),
  });
  // What unread values add to a release is in its inventory and in no render, and must not seem to be pruned.
  const inventory =
    partial !== undefined && context.side !== 'base' ? undefined : (rendering.inventory ?? release.inventory?.());
  const notes = unread.map(({ reference }): Unchecked => {
    const message = `${describeRef(refOf(object))} takes values from ${describeRef(reference.ref)}, which were not read.`;
    return { code: 'values-unread', message };
  });
  return {
    ...rendering,
    ...(getIn(object, 'spec', 'uninstall', 'disableHooks') === true && { removalHooks: [] }),
    takesSecretValues: given.takesSecretValues || rendering.takesSecretValues,
    manifests: rendering.manifests.map((each) =>
      marked(isInCrdsFolder(each) ? withOwnerMetadata(each, refOf(object), undefined) : each),
    ),
    inventory: inventory && (await withoutLooseCrds(inventory, rendering.manifests, live)).map(marked),
    unchecked: [...(await endlessWaits(object, context)), ...notes, ...(rendering.unchecked ?? [])],
  };
}

function isInCrdsFolder({ helm }: Manifest): boolean {
  return helm?.role === 'crd' || helm?.role === 'replaced-crd';
}

function requestOf(
  { object, release, flags }: HelmRelease,
  context: ControllerContext,
  hasStandIns: boolean,
): Omit<ChartRequest, 'chart'> {
  const spec = objectIn(object, 'spec') ?? {};
  const { name, namespace, storageNamespace } = targetOf(object);
  const lastRevision = release.options.flux?.reinstalls ? 0 : lastRevisionOf(object)?.number;
  const [install, upgrade] = ['install', 'upgrade'].map((action) => getIn(spec, action, 'disableHooks') === true);
  const strategy = postRenderStrategyOf(spec, flags);
  return {
    name,
    namespace,
    skipSchemaValidation:
      hasStandIns || getIn(spec, lastRevision ? 'upgrade' : 'install', 'disableSchemaValidation') === true,
    mode: {
      type: 'release',
      by: 'controller',
      storageNamespace,
      crds: crdsPoliciesOf(spec),
      takesOnlyCrds: takesOnlyCrds(flags),
      parsesTemplates: hasHelm4(flags)
        ? { ofHooks: strategy !== 'nohooks', isSorted: strategy !== 'combined' }
        : undefined,
      disableHooks: { install, upgrade },
      lastRevision,
      isDeployed: isAsDeployed(context),
    },
    postRender: (manifests) => postRendered(manifests, object, strategy, context),
  };
}

/** Before Flux 2.8, only Helm's record tells what goes with a release whose chart is out of reach. */
async function recordedObjects(object: JsonObject, live: LiveSource): Promise<Manifest[] | undefined> {
  const target = targetOf(object);
  const { record } = await findLastRelease(live, target, { storageNamespace: target.storageNamespace });
  return record?.objects.map((each) => ({ object: each }));
}

/** A whole file of values that is new or edited, and cannot be read, may change anything in a release that is live. */
async function refuseEditedValues(
  object: JsonObject,
  unread: readonly Reference[],
  context: ControllerContext,
): Promise<void> {
  const live = await context.liveObject(refOf(object));
  if (context.side !== 'head' || !context.trees.base || live.state !== 'present') return;
  const used = objectsIn(live.object, 'spec', 'valuesFrom');
  const isUsed = ({ entry }: Reference): boolean =>
    used.some(
      (each) =>
        each.kind === entry.kind &&
        each.name === entry.name &&
        (each.valuesKey ?? 'values.yaml') === (entry.valuesKey ?? 'values.yaml'),
    );
  const edited = unread.find((reference) => context.rendered(reference.ref)?.isEdited === true || !isUsed(reference));
  if (edited)
    throw new CannotRender(
      `the change gives it new values in ${describeRef(edited.ref)}, which cannot be read`,
      edited.manifest?.file,
    );
}

/** A failure may be the fault of a stand-in. One without a file is laid at the HelmRelease's. */
function explained(error: unknown, own: Manifest | undefined, partial: string | undefined): unknown {
  if (!(error instanceof ManifestError)) return error;
  const place = [error.file ?? own?.file, error.line] as const;
  if (error instanceof CannotRender) return new CannotRender(error.problem, ...place, error.untrusted);
  if (partial === undefined) return new ManifestError(error.problem, ...place);
  return new CannotRender(`${error.problem}. That may be only for a value that is not known: ${partial}`, ...place);
}

/** The inventory also lists the chart's `crds` folder, which Helm never deletes and does not annotate. */
async function withoutLooseCrds(
  inventory: readonly Manifest[],
  rendered: readonly Manifest[],
  live: LiveSource,
): Promise<Manifest[]> {
  const crds = inventory.filter(({ object }) => sameKind(refOf(object), CRD));
  if (crds.length === 0) return [...inventory];
  const keys = new Set(rendered.map(({ object }) => refKey(refOf(object))));
  const lookups = await live.read(crds.map(({ object }) => ({ ...refOf(object), namespace: '' })));
  const loose = crds.filter(({ object }, index) => {
    const found = lookups[index];
    const isAnnotated =
      found?.state !== 'present' || stringIn(found.object, 'metadata', 'annotations', 'meta.helm.sh/release-name');
    return !isAnnotated && !keys.has(refKey(refOf(object)));
  });
  return inventory.filter((entry) => !loose.includes(entry));
}

/** A live source is trusted even if no live release uses it yet. */
async function liveChartSources(context: ControllerContext): Promise<string[]> {
  const lists = await Promise.all(
    ['HelmRepository', 'OCIRepository'].map((kind) => context.liveObjects({ group: SOURCE_GROUP, kind })),
  );
  return lists.flat().map((object) => trustedPart(stringIn(object, 'spec', 'url') ?? ''));
}
