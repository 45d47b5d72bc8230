import { namespaceRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { ManifestError } from '../../../shared/release/manifest/read-manifests.ts';
import type { PlanOptions } from '../../../shared/release/options.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import type { Deployment } from '../../config/config.ts';
import { renderChart } from '../../render/helm/render-chart.ts';
import type { ChartRequest, TemplateMode } from '../../render/helm/request.ts';
import { refuseEmpty } from '../../render/rendered.ts';
import type { RenderContext } from '../../render/renderer.ts';

const GUESS: TemplateMode = { type: 'template', skipTests: true, isGuess: true };

export interface ChartTargetContext extends RenderContext {
  /** What is deployed is wanted, and not what the next deployment would bring. */
  readonly isDeployed?: boolean;
}

/** Renders a configured chart as its deployer would. `name` stands in where the target names no release. */
export async function renderTargetChart(
  { chart, name, file }: Pick<ChartRequest, 'chart' | 'name' | 'file'>,
  { options, helm }: Deployment,
  context: ChartTargetContext,
): Promise<Rendering> {
  const { tree, live, isDeployed } = context;
  const request = {
    chart,
    file,
    name: options.release ?? name,
    namespace: options.namespace ?? 'default',
    values: helm.values.map((path) => ({ file: path })),
    kubeVersion: helm.kubeVersion,
    apiVersions: helm.apiVersions,
    mode: modeOf(options, isDeployed),
  };
  const rendering = await renderChart(request, context);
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

function modeOf(options: PlanOptions, isDeployed: boolean | undefined): ChartRequest['mode'] {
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
