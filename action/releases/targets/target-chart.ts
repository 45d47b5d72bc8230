import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import { namespaceRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { refuseEmpty } from '../../render/rendered.ts';
import type { Tree } from '../../system/files/tree.ts';
import { renderChart } from '../../render/helm/render-chart.ts';
import type { ChartRequest, TemplateMode } from '../../render/helm/request.ts';
import type { HelmSettings, RenderSettings } from '../../render/settings.ts';

const GUESS: TemplateMode = { type: 'template', skipTests: true, isGuess: true };

/** Renders a configured chart as its deployer would. `name` stands in where the target names no release. */
export async function renderTargetChart(
  tree: Tree,
  { chart, name, file }: Pick<ChartRequest, 'chart' | 'name' | 'file'>,
  settings: RenderSettings & { readonly helm: HelmSettings },
): Promise<Rendering> {
  const { options, helm, parsed } = settings;
  const request = {
    chart,
    file,
    name: options.release ?? name,
    namespace: options.namespace ?? 'default',
    values: helm.values.map((path) => ({ file: path })),
    kubeVersion: helm.kubeVersion,
    apiVersions: helm.apiVersions,
    mode: modeOf(settings),
  };
  const live = await settings.live?.();
  const rendering = await renderChart(request, { tree, parsed, config: settings, live });
  if (
    live &&
    options.deployer === 'helm' &&
    !options.createNamespace &&
    (await needsOwnNamespace(rendering, request.namespace, live))
  ) {
    const why = "Helm stores its record there before it writes the chart's own Namespace";
    throw new ManifestError(
      `namespaces "${request.namespace}" not found: ${why}. Create it first`,
      file && tree.nameOf(file),
    );
  }
  // Helm itself takes an empty render, and deletes what the release had.
  if (!rendering.definitions?.length && !rendering.inventory)
    refuseEmpty({ manifests: [...rendering.manifests] }, file && tree.nameOf(file));
  return rendering;
}

async function needsOwnNamespace({ manifests }: Rendering, name: string, live: LiveSource): Promise<boolean> {
  const ref = namespaceRef(name);
  const isInChart = manifests.some(
    ({ object, helm }) => helm && refKey({ ...refOf(object), namespace: '' }) === refKey(ref),
  );
  return isInChart && (await live.read([ref]))[0]?.state === 'absent';
}

function modeOf({ options, isDeployed }: RenderSettings): ChartRequest['mode'] {
  const { deployer = 'auto', release, namespace } = options;
  const upgrade = {
    type: 'release',
    by: 'helm',
    isDeployed,
    isNameGuessed: release === undefined || namespace === undefined,
  } as const;
  if (deployer === 'helm') return upgrade;
  if (deployer === 'auto') return { ...upgrade, otherwise: GUESS };
  // The target names the HelmRelease, and Helm's release need not be called the same.
  if (deployer === 'flux') return { ...upgrade, by: 'controller', isNameGuessed: true };
  return { type: 'template', skipTests: true };
}
