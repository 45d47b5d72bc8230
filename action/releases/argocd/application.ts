import { relative, sep } from 'node:path';
import { describeRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { ArgoCdProject } from '../../../shared/release/options.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { joinedRendering } from '../../../shared/release/rendering.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { generatingSet } from '../../../shared/tools/argocd/application-set.ts';
import {
  APPLICATION,
  type Application,
  APPLICATION_SET,
  applicationOf,
  deletesItsObjects,
  syncSettings,
  trackedObjects,
} from '../../../shared/tools/argocd/application.ts';
import { awaitsCommit, watchedBy } from '../../../shared/tools/argocd/auto-sync.ts';
import { allGenerators, OUTSIDE_GENERATORS } from '../../../shared/tools/argocd/generators.ts';
import { exclusionsOf } from '../../../shared/tools/argocd/installation.ts';
import { hasSyncWindow } from '../../../shared/tools/argocd/project.ts';
import { buildEnvironment, withoutZeros } from '../../../shared/tools/argocd/source.ts';
import { syncedObjects } from '../../../shared/tools/argocd/sync-objects.ts';
import { deployersOf } from '../../../shared/tools/flux/secret-sources.ts';
import { fieldsIn } from '../../../shared/tools/flux/spec.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { Inputs } from '../../render/inputs.ts';
import { type Renderer, rendererOf } from '../../render/renderer.ts';
import type { Controller, ControllerContext } from '../controller.ts';
import {
  derivedTexts,
  GIVING_SOURCE_FIELDS,
  type SecretInputs,
  secretInputsOf,
  withoutSecrets,
} from '../flux/secret-inputs.ts';
import { generatorNotRun } from './application-set.ts';
import { destinationOf } from './clusters.ts';
import { installationOf } from './installation.ts';
import { permissionOf } from './project.ts';
import { addressOf, isHome } from './source-context.ts';
import { readSource } from './source.ts';

/** Stands for the commit of an Application that has never been synced. */
const NO_REVISION = 'f'.repeat(40);

/** Argo CD's application controller. */
export const applications: Controller = {
  kind: APPLICATION,
  async declared(object, context) {
    if (getIn(object, 'metadata', 'deletionTimestamp')) return undefined;
    const installation = await installationOf(object, context);
    const application = applicationOf(object, installation);
    const destination = await destinationOf(application.destination, installation, context);
    const { project, refusal, objections = [] } = await permissionOf(application, destination, installation, context);
    const target = async (): Promise<LiveSource | undefined> =>
      context.clusters.includes(destination.cluster) ? context.open(destination.cluster) : undefined;

    const sources = application.sources.map(withoutZeros);
    const revision = stringIn(object, 'status', 'operationState', 'syncResult', 'revision') || NO_REVISION;
    const rendererFor = (source: JsonObject): Promise<Renderer> => {
      const expand = buildEnvironment(application, source, revision);
      const reading = { ...context, application, installation, expand, home: context, target };
      return rendererOf((inputs) => readSource(source, { ...reading, inputs }));
    };
    const renderers: (Renderer & { source: JsonObject })[] = [];
    for (const source of sources) renderers.push({ ...(await rendererFor(source)), source });

    const compared = syncSettings(application, installation);
    const hasSources = objectsIn(object, 'spec', 'sources').length > 0;
    const options = { ...compared, argocd: { ...compared.argocd, project, ...(hasSources && { hasSources }) } };
    const namespaceMetadata = getIn(object, 'spec', 'syncPolicy', 'managedNamespaceMetadata') ?? null;
    return {
      id: { tool: 'argocd', kind: APPLICATION.kind, namespace: refOf(object).namespace, name: application.name },
      options,
      // The installation's own rules to ignore differences lead to no sync.
      compared: { ...compared, argocd: { ...compared.argocd, ignoreDifferences: undefined } },
      destination: destination.cluster,
      settings: [
        sources,
        namespaceMetadata,
        getIn(object, 'spec', 'ignoreDifferences') ?? [],
        refusal ?? null,
        [...objections],
      ],
      inputs: Inputs.ofAll(renderers),
      triggers: triggersOf(
        application,
        sources.filter((source) => isHome(source, context)),
        context.root,
      ),
      remotes: sources.map(addressOf),
      extras: options.prune ? trackedObjects(application, 'awaiting-prune') : [],
      uninstalls: deletesItsObjects(application),
      removal: {
        options: { ...options, argocd: { ...options.argocd, isDeleted: true } },
        extras: trackedObjects(application, 'all'),
      },
      async render() {
        if (refusal) throw new ManifestError(refusal);
        if (sources.length === 0) throw new ManifestError('it has no source');
        const parts: Rendering[] = [];
        const given = deployersOf(object).length > 0 ? await secretInputsOf(object, [], context) : undefined;
        for (const each of renderers)
          parts.push(await (given ? withSecretsMarked(each, given, rendererFor) : each.render()));
        parts.push({ manifests: [], unchecked: await assumptions(application, context) });
        const isExcluded = exclusionsOf(installation, destination.address.server);
        const notes = context.trees.base && context.side === 'head' ? delays(application, project) : [];
        return { ...syncedObjects(joinedRendering(parts), application, isExcluded), notes };
      },
    };
  },
};

/** Renders a source into which Flux may have put a Secret's value. */
async function withSecretsMarked(
  { source, render }: Renderer & { source: JsonObject },
  given: SecretInputs,
  rendererFor: (source: JsonObject) => Promise<Renderer>,
): Promise<Rendering> {
  const rendering = await render().catch((error: unknown) => Promise.reject(withoutSecrets(error, given)));
  const renderWith = async (fields: JsonObject): Promise<Rendering> =>
    (await rendererFor({ ...source, ...fields })).render();
  const derived = await derivedTexts(rendering, fieldsIn(source, GIVING_SOURCE_FIELDS), given, renderWith);
  const secrets = [...given.secrets, ...derived];
  const manifests = rendering.manifests.map((each) =>
    secrets.length > 0 ? { ...each, secrets: [...secrets, ...(each.secrets ?? [])] } : each,
  );
  return { ...rendering, manifests, takesSecretValues: given.takesSecretValues || rendering.takesSecretValues };
}

/** `home` are its sources that follow the change's branch. */
function triggersOf(application: Application, home: readonly JsonObject[], root: string): Inputs | undefined {
  if (home.length === 0 || !awaitsCommit(application)) return undefined;
  const isWatched = watchedBy(application, home);
  return new Inputs().addFolder(root, (file) => isWatched(relative(root, file).replaceAll(sep, '/')));
}

function delays(application: Application, project: ArgoCdProject | undefined): string[] {
  const why = !application.isAutomated
    ? 'is synced by hand. This is the forecast of its next sync, with pruning'
    : project && hasSyncWindow(project, application) && 'is under a sync window. This is the forecast of its next sync';
  return why ? [`${describeRef(refOf(application.object))} ${why}.`] : [];
}

/** What is taken from the cluster because it cannot be worked out. */
async function assumptions({ object, sources }: Application, context: ControllerContext): Promise<Unchecked[]> {
  const ref = refOf(object);
  const unchecked: Unchecked[] = [];
  if (stringifyJson(sources).includes('ARGOCD_APP_REVISION')) {
    const message = `${describeRef(ref)} uses ARGOCD_APP_REVISION, which keeps the value of its last sync here.`;
    unchecked.push({ code: 'setting-unmodelled', message });
  }
  for (const version of sources.flatMap((source) => stringIn(source, 'kustomize', 'version') || [])) {
    const message = `${describeRef(ref)} asks for Kustomize ${version}, and is rendered with the one on the PATH.`;
    unchecked.push({ code: 'setting-unmodelled', message });
  }
  const name = generatingSet(object);
  const set =
    name === undefined ? undefined : await context.get({ ...APPLICATION_SET, namespace: ref.namespace, name });
  const generators = set?.state === 'present' ? allGenerators(objectIn(set.object, 'spec') ?? {}) : [];
  const outside = generators.find(({ type }) => OUTSIDE_GENERATORS.includes(type));
  if (outside) {
    const reason = `its ${outside.type} generator asks a service outside the repository`;
    unchecked.push(generatorNotRun({ ...APPLICATION_SET, namespace: ref.namespace, name: name ?? '' }, reason));
  }
  return unchecked;
}
