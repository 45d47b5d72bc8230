import { join } from 'node:path';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { Unchecked } from '../../../shared/release/report/report.ts';
import { GENERATE_PATHS } from '../../../shared/tools/argocd/auto-sync.ts';
import { type BuildOptions, buildOptionsOf } from '../../../shared/tools/argocd/installation.ts';
import { kustomizePlugin } from '../../../shared/tools/argocd/plugin.ts';
import { APPLICATION_SETTINGS } from '../../../shared/tools/argocd/settings.ts';
import { explicitType, overrideFiles, type SourceType, withOverride } from '../../../shared/tools/argocd/source.ts';
import { unmodelledIn } from '../../../shared/tools/settings.ts';
import { type JsonObject, objectIn, stringIn, stringsIn } from '../../../shared/value/json.ts';
import { Inputs } from '../../render/inputs.ts';
import { KUSTOMIZATION_FILES, kustomizationIn } from '../../render/kustomize/overlay.ts';
import type { Render } from '../../render/renderer.ts';
import { readToolFile } from '../../render/tool-file.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import { noteReferencedFiles, readChartSource } from './chart.ts';
import { readDirectory } from './directory.ts';
import { folderAt } from './folder.ts';
import { pluginConfigMaps } from './installation.ts';
import { readKustomization } from './kustomization.ts';
import { refuseLinksIn } from './links.ts';
import { commandFor, readConfiguredPlugin } from './plugin.ts';
import { renderedBranchOf, sourceBeforeCi } from './rendered-branch.ts';
import { addressOf, isHome, type SourceContext } from './source-context.ts';

/** How CI is taken to call Kustomize, which Argo CD's settings say nothing of. */
const CI_BUILD: BuildOptions = { enablesHelm: true, loadsAnyFile: true, enablesPlugins: true, others: [] };

export async function readSource(source: JsonObject, context: SourceContext): Promise<Render> {
  if (source.ref && !source.path && !source.chart) return async () => ({ manifests: [] });
  const rendered = renderedBranchOf(source, context);
  if (rendered) return readFolder(await sourceBeforeCi(source, rendered, context), context, CI_BUILD);
  if (isHome(source, context)) return readFolder(source, context);
  const repository = addressOf(source);
  if (source.chart || repository.startsWith('oci://')) {
    if (source.plugin) throw new CannotRender('it uses a plug-in, which Fieldgate does not run');
    if (source.kustomize ?? source.directory) throw new CannotRender('its source is an OCI image that is no chart');
    const [name, version] = [stringIn(source, 'chart'), stringIn(source, 'targetRevision')];
    const digest = version?.startsWith('sha256:') ? version : undefined;
    return readChartSource(source, { repository, name, version, digest }, context);
  }
  noteReferencedFiles(source, context);
  return () => renderElsewhere(source, context);
}

async function renderElsewhere(source: JsonObject, context: SourceContext): ReturnType<Render> {
  const remote = await context.remoteTrees.at(addressOf(source), stringIn(source, 'targetRevision') ?? '');
  await refuseLinksIn(remote, context);
  const { root, tree } = remote;
  const rendering = await (await readFolder(source, { ...context, root, tree, inputs: new Inputs() }))();
  // Those files are not the pull request's, so a report cannot point at them.
  const manifests = rendering.manifests.map(({ file: _, line: __, lineOf: ___, ...manifest }) => manifest);
  return { ...rendering, manifests };
}

async function readFolder(written: JsonObject, context: SourceContext, build?: BuildOptions): Promise<Render> {
  const { root, tree, inputs, application } = context;
  const path = stringIn(written, 'path') ?? '.';
  const folder = folderAt(root, path);
  if (!folder) throw new ManifestError(`the path ${path} leads out of the repository`);
  const overrides = overrideFiles(application).map((name) => join(folder, name));
  const markers = [...KUSTOMIZATION_FILES, 'Chart.yaml'].map((name) => join(folder, name));
  inputs.addSource(folder).addFiles([...overrides, ...markers]);
  if (!(await tree.has(folder))) {
    inputs.addFolder(folder);
    throw tree.error(folder, 'the path does not exist');
  }

  let source = written;
  for (const file of overrides) if (await tree.has(file)) source = withOverride(source, await readToolFile(tree, file));
  const render = await readByType(source, { path, folder, build }, context);
  if (source === written) return render;
  // The walk reports the settings of the Application's own object, and words them alike.
  const unchecked = unmodelledIn({ ...application.object, spec: { source } }, APPLICATION_SETTINGS).map(
    ({ message }): Unchecked => ({ code: 'setting-unmodelled', message }),
  );
  return async () => {
    const rendering = await render();
    return { ...rendering, unchecked: [...(rendering.unchecked ?? []), ...unchecked] };
  };
}

async function readByType(
  source: JsonObject,
  { path, folder, build }: { path: string; folder: string; build?: BuildOptions },
  context: SourceContext,
): Promise<Render> {
  const type = explicitType(source);
  const rule = (type ?? 'plugin') === 'plugin' && commandFor(source, path, context);
  if (rule) return readConfiguredPlugin(rule, source, folder, context);
  switch (type ?? (await detectedType(folder, context))) {
    case 'helm':
      return readChartSource(source, { folder }, context);
    case 'kustomize': {
      const flags = build ?? buildOptionsOf(context.installation, stringIn(source, 'kustomize', 'version'));
      return readKustomization(folder, objectIn(source, 'kustomize'), flags, context);
    }
    case 'plugin':
      return readPlugin(stringIn(source, 'plugin', 'name'), folder, context);
    case 'directory':
      return readDirectory(source, folder, context);
  }
}

/** Only Argo CD's own record tells that a plug-in has claimed a folder by its discovery rule. */
async function detectedType(folder: string, { tree, application }: SourceContext): Promise<SourceType> {
  const { object, sources } = application;
  const recorded = [stringIn(object, 'status', 'sourceType'), ...stringsIn(object, 'status', 'sourceTypes')];
  const compared = objectIn(object, 'status', 'sync', 'comparedTo', 'source');
  if (recorded.includes('Plugin') && ![...sources, compared].some((each) => each?.plugin)) return 'plugin';
  if (await kustomizationIn(tree, folder)) return 'kustomize';
  return (await tree.has(join(folder, 'Chart.yaml'))) ? 'helm' : 'directory';
}

async function readPlugin(name: string | undefined, folder: string, context: SourceContext): Promise<Render> {
  const { root, tree, inputs, application, installation } = context;
  const flags = name && kustomizePlugin(name, await pluginConfigMaps(installation, context));
  if (flags) return readKustomization(folder, undefined, flags, context);

  // A plug-in may read anything. Its folder, what a kustomization or chart there names, and the annotation are the best guess.
  inputs.addFolder(folder);
  if (await kustomizationIn(tree, folder))
    await readKustomization(folder, undefined, buildOptionsOf({ namespace: '' }, ''), context);
  if (await tree.has(join(folder, 'Chart.yaml'))) await readChartSource({}, { folder }, context);
  for (const path of stringIn(application.object, 'metadata', 'annotations', GENERATE_PATHS)?.split(';') ?? []) {
    const [fixed = ''] = path.trim().split(/\/?[^/]*[*?[]/);
    if (path.trim()) inputs.addFolder(join(path.trim().startsWith('/') ? root : folder, fixed, '.').replace(/\/$/, ''));
  }
  throw new CannotRender(
    `it uses ${name ? `the plug-in ${name}` : 'a plug-in'}, for which "renderers" in the base's .fieldgate.yaml gives no command`,
  );
}
