import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import type { ManifestFile } from '../../../shared/release/manifest/read-manifests.ts';
import { markUnsettled } from '../../../shared/release/manifest/unsettled.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { renderingOf } from '../../../shared/release/rendering.ts';
import { apiNames, capabilitiesOf, plainVersion } from '../../../shared/tools/helm/capabilities.ts';
import type { Round } from '../../../shared/tools/helm/stand-ins.ts';
import { type PreparedChart, unlessRefused, VOLATILE } from './prepared-chart.ts';
import { probeTemplate, readsCluster } from './probe-template.ts';
import type { TemplateMode } from './request.ts';

const UNSETTLED = { reason: 'the template gives a random value, the time, or what Helm finds in the cluster' };

type Again = (folder?: string, round?: Round) => Promise<readonly Manifest[] | undefined>;

export async function renderTemplate(prepared: PreparedChart, mode: TemplateMode): Promise<Rendering> {
  const { request, context, values } = prepared;
  const server = context.live && (await capabilitiesOf(context.live));
  const kubeVersion = request.kubeVersion ?? (server && plainVersion(server));
  const command = [
    'template',
    ...(mode.skipCrds ? [] : ['--include-crds']),
    ...(mode.skipTests ? ['--skip-tests'] : []),
    ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
    ...[...apiNames(server?.apis ?? []), ...(request.apiVersions ?? [])].map((name) => `--api-versions=${name}`),
  ];
  const render = async (folder?: string, round?: Round): Promise<{ crds: ManifestFile; templates: ManifestFile }> => {
    const result = await prepared.helm(command, round, folder);
    const isVersionInDoubt = !request.kubeVersion && result.stderr.includes('requires kubeVersion');
    if (result.status !== 0)
      throw await prepared.failure(result, (isVersionInDoubt && server?.assumed) || values.unknown?.reason);
    const { crds, templates } = prepared.read(result.stdout);
    return { crds, templates: { ...templates, manifests: [...(await prepared.postRendered(templates.manifests))] } };
  };
  const again: Again = async (folder, round) => (await unlessRefused(render(folder, round)))?.templates.manifests;

  const { crds, templates } = await render();
  let manifests = await (mode.isGuess ? withoutCluster : withoutClock)(templates.manifests, prepared, again);
  if (values.unknown) {
    const other = (await again(undefined, 'second')) ?? [];
    manifests = markUnsettled(manifests, other, values.unknown);
  }
  const rendering = renderingOf([...(mode.isGuess ? [] : [crds]), { ...templates, manifests }]);
  return mode.isGuess
    ? { ...rendering, definitions: [...(rendering.definitions ?? []), ...crds.manifests] }
    : rendering;
}

async function withoutClock(
  manifests: readonly Manifest[],
  prepared: PreparedChart,
  again: Again,
): Promise<Manifest[]> {
  const later = prepared.later();
  if (later === undefined) return [...manifests];
  return markUnsettled(manifests, (await again(later)) ?? (await again()) ?? [], VOLATILE);
}

async function withoutCluster(
  manifests: readonly Manifest[],
  prepared: PreparedChart,
  again: Again,
): Promise<Manifest[]> {
  const probed = await again(prepared.copy.rewrite(prepared.sandbox.scratch('probe'), probeTemplate));
  if (probed) return markUnsettled(manifests, probed, UNSETTLED);

  // The stand-in for the cluster did not suit the chart, so nothing that may ask the cluster can be trusted.
  const suspects = prepared.copy.templates().filter(({ text }) => readsCluster(text));
  const files = new Set(suspects.map(({ path }) => prepared.nameOf(path) ?? prepared.file));
  const isAnywhere = suspects.some(({ text }) => /\{\{-?\s*define\b/.test(text));
  const trusted = (isAnywhere ? [] : ((await again()) ?? [])).filter(({ file }) => !files.has(file));
  return markUnsettled(manifests, trusted, UNSETTLED);
}
