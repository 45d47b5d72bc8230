import { join } from 'node:path';
import { describeRef, type ObjectRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { generatedApplications } from '../../../shared/tools/argocd/application-set.ts';
import { APPLICATION, APPLICATION_SET, RESOURCES_FINALIZER } from '../../../shared/tools/argocd/application.ts';
import { OutOfReach } from '../../../shared/tools/argocd/fields.ts';
import { allGenerators, type GeneratorContext } from '../../../shared/tools/argocd/generators.ts';
import { type GitFiles, gitSelection, selectedPaths } from '../../../shared/tools/argocd/git-generator.ts';
import { ignoreDifferenceOf, type Installation } from '../../../shared/tools/argocd/installation.ts';
import { SET_SETTINGS } from '../../../shared/tools/argocd/settings.ts';
import { Templates } from '../../../shared/tools/argocd/templates.ts';
import {
  type Json,
  type JsonObject,
  objectIn,
  objectsIn,
  stringIn,
  stringsIn,
  withIn,
} from '../../../shared/value/json.ts';
import { type Dialect, PATHSPEC, SHELL } from '../../../shared/value/text/glob.ts';
import { Inputs } from '../../render/inputs.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { slashedPath } from '../../system/files/path-pattern.ts';
import type { Controller, ControllerContext } from '../controller.ts';
import { registeredClusters } from './clusters.ts';
import { folderAt } from './folder.ts';
import { goEngine } from './go-engine.ts';
import { commandParameter, installationOf } from './installation.ts';
import { addressOf } from './source-context.ts';
import { watchingOf } from './watching.ts';

const NEW_GLOBBING = 'applicationsetcontroller.enable.new.git.file.globbing';
const NO_SECRETS =
  "its clusters generator reads Argo CD's cluster Secrets, which the live data lacks: sync with --secrets, and give the check the ability secrets";

/** Argo CD's ApplicationSet controller. Its release renders to Applications, which are releases in their turn. */
export const applicationSets: Controller = {
  kind: APPLICATION_SET,
  tables: [SET_SETTINGS],
  async declared(object, context) {
    const ref = refOf(object);
    const spec = objectIn(object, 'spec') ?? {};
    const installation = await installationOf(object, context);
    const { isIgnored, refusal, unchecked } = await watchingOf(object, installation, context);
    if (isIgnored) return undefined;
    const generators = allGenerators(spec);
    const gits = generators.flatMap(({ type, settings }) => (type === 'git' ? [settings] : []));
    const fileGlobs = (await commandParameter(NEW_GLOBBING, installation, context)) === 'true' ? SHELL : PATHSPEC;
    const { inputs, lists, folders } = await gitInputs(gits, fileGlobs, context);
    const needsClusters = generators.some(({ type }) => type === 'clusters');
    const clusters = needsClusters ? await registeredClusters(installation, context) : [];
    const policy = await policyOf(spec, installation, context);
    const prune = !/^create-(?:only|update)$/.test(policy);
    const ignoreDifferences = objectsIn(spec, 'ignoreApplicationDifferences').map((rule) =>
      ignoreDifferenceOf({ ...rule, ...APPLICATION }),
    );
    const preserved = {
      annotations: stringsIn(spec, 'preservedFields', 'annotations'),
      labels: stringsIn(spec, 'preservedFields', 'labels'),
    };
    const template = objectIn(spec, 'template', 'spec');
    // Its Applications are garbage-collected, unless a finalizer lets the controller disown them first.
    const uninstalls = prune || !stringsIn(object, 'metadata', 'finalizers').includes(RESOURCES_FINALIZER);
    const isRemade = (uninstalls && context.rendered(ref)?.isRemade) || undefined;

    return {
      id: { tool: 'argocd', kind: ref.kind, namespace: ref.namespace, name: ref.name },
      options: {
        deployer: 'argocd',
        namespace: ref.namespace,
        prune,
        argocd: { isSet: true, isRemade, ignoreDifferences, preserved },
      },
      destination: context.cluster,
      settings: [
        spec,
        folders,
        refusal ?? null,
        (clusters ?? []).map((cluster) => Object.values(cluster).map((part: Json) => part ?? null)),
      ],
      inputs,
      lists,
      remotes: [...gits, objectIn(template, 'source') ?? {}, ...objectsIn(template, 'sources')].map(addressOf),
      uninstalls,
      standIn: (reason) => generatorNotRun(ref, reason),
      async render() {
        if (refusal) throw new ManifestError(refusal);
        const surroundings: GeneratorContext = {
          templates: new Templates(spec, goEngine(context)),
          fileGlobs,
          repository: async (url, revision) =>
            gitFiles(
              context.follows({ url, revision })
                ? context
                : await context.remoteTrees.at(addressOf({ repoURL: url }), revision),
            ),
          clusters: async () => clusters ?? Promise.reject(new OutOfReach(NO_SECRETS)),
        };
        const generated = await generatedApplications(object, surroundings).catch((error: unknown) => {
          throw error instanceof OutOfReach ? new CannotRender(error.message) : error;
        });
        const updates = !/^create-(?:only|delete)$/.test(policy);
        return {
          manifests: (updates ? generated : await asTheyAre(generated, context)).map((each) => ({ object: each })),
          unchecked,
        };
      },
    };
  },
};

export function generatorNotRun(set: ObjectRef, reason: string): Unchecked {
  return {
    code: 'generator-not-run',
    message: `${describeRef(set)} is taken to generate the Applications that are live: ${reason}.`,
  };
}

/** The controller's own policy, where it has one, wins unless it may be overridden. */
async function policyOf(spec: JsonObject, installation: Installation, context: ControllerContext): Promise<string> {
  const [fixed, mayOverride] = await Promise.all(
    ['policy', 'enable.policy.override'].map((key) =>
      commandParameter(`applicationsetcontroller.${key}`, installation, context),
    ),
  );
  const own = (mayOverride ?? String(!fixed)) === 'true' ? stringIn(spec, 'syncPolicy', 'applicationsSync') : undefined;
  return own ?? fixed ?? 'sync';
}

/** What the git generators take from this repository. A part that another generator fills in may be anything. */
async function gitInputs(
  generators: readonly JsonObject[],
  fileGlobs: Dialect,
  context: ControllerContext,
): Promise<{ inputs: Inputs; lists: Inputs; folders: string[][] }> {
  const { root, origin } = context;
  const [inputs, lists, folders] = [new Inputs(), new Inputs(), [] as string[][]];
  for (const git of generators) {
    const [url = '', revision = ''] = [stringIn(git, 'repoURL'), stringIn(git, 'revision')];
    const source = {
      url: url.includes('{{') ? origin.url : url,
      revision: revision.includes('{{') ? origin.branch : revision,
    };
    if (!context.follows(source)) continue;
    const selection = gitSelection(git, fileGlobs, { isUnfilled: true });
    const bears = (file: string): boolean => selection.pathsOf(slashedPath(root, file)).length > 0;
    for (const folder of selection.folders) {
      (selection.readsFiles ? inputs : lists).addFolder(folderAt(root, folder) ?? root, bears);
      inputs.addLeftOut(folderAt(root, folder) ?? root, (file) => selection.excludes(slashedPath(root, file)));
    }
    if (!selection.readsFiles) folders.push(await selectedPaths(selection, gitFiles(context)));
  }
  return { inputs, lists, folders };
}

function gitFiles({ root, tree }: Pick<ControllerContext, 'root' | 'tree'>): GitFiles {
  return {
    async list(prefix) {
      const folder = folderAt(root, prefix);
      return (folder ? await tree.walk(folder) : []).map((file) => slashedPath(root, file));
    },
    read: (path) => tree.readText(join(root, path)),
  };
}

/** Under a policy that does not update, an Application that exists keeps what it has. */
async function asTheyAre(generated: readonly JsonObject[], context: ControllerContext): Promise<JsonObject[]> {
  const found = await (await context.open(context.cluster)).read(generated.map(refOf));
  return generated.map((application, index) => {
    const lookup = found[index];
    if (lookup?.state !== 'present') return application;
    const metadata = ['labels', 'annotations', 'finalizers'].reduce(
      (kept, key) => withIn(kept, [key], objectIn(lookup.object, 'metadata')?.[key]),
      objectIn(application, 'metadata') ?? {},
    );
    return { ...application, metadata, spec: lookup.object.spec ?? {} };
  });
}
