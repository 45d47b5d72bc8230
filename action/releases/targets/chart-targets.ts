import { configuredId, type Release, releaseKey } from '../../../shared/release/release.ts';
import type { ReleaseId } from '../../../shared/release/report/report.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import type { TargetRule } from '../../config/config.ts';
import type { Selection } from '../../config/selection.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { RemoteChart } from '../../render/helm/request.ts';
import { UNNAMED } from './cluster-choice.ts';
import type { ConfiguredContext } from './configured-releases.ts';
import { failedChart } from './failed-chart.ts';
import { renderTargetChart } from './target-chart.ts';

type ChartTarget = TargetRule & { readonly chart: RemoteChart };

/**
 * Adds the releases of the targets that name a chart from elsewhere. Which chart is deployed, and with which values
 * files, is the change's to say. All else of such a target is the base's.
 */
export async function addChartTargets(
  context: ConfiguredContext,
  { changedOnly, onlyDeclared }: Selection,
): Promise<void> {
  const { workspace, config, choice, book, diff } = context;
  const placed = (targets: readonly TargetRule[]): Map<string, { target: ChartTarget; cluster: string }> =>
    new Map(
      targets.filter(hasChart).flatMap((target) => {
        // Without a cluster's name, opening the Worker says what to give.
        const clusters = choice.clustersOf({ clusters: target.clusters ?? 'any' }) ?? [UNNAMED];
        return clusters.map((cluster) => [`${cluster} ${releaseKey(idOf(target))}`, { target, cluster }] as const);
      }),
    );
  const [before, after] = [placed(config.targets), placed(config.editedCharts ?? [])];
  for (const [key, { target: edited, cluster }] of new Map([...before, ...after])) {
    const base = before.get(key)?.target;
    const head = base ? { ...base, chart: edited.chart, helm: { ...base.helm, values: edited.helm.values } } : edited;
    const isAffected = sourceOf(base) !== sourceOf(head) || head.helm.values.some((file) => diff?.touches(file));
    if (diff && changedOnly && !isAffected) continue;
    book.add('head', cluster, await render(head, workspace.head, { ...context, cluster, isDeployed: onlyDeclared }));
    if (!base || !workspace.base) continue;
    book.add('base', cluster, await render(base, workspace.base.tree, { ...context, cluster, isDeployed: true }));
  }
}

function hasChart(target: TargetRule): target is ChartTarget {
  return target.chart !== undefined;
}

function idOf({ options, chart }: ChartTarget): ReleaseId {
  return configuredId(options, chart.name ?? '');
}

function sourceOf(target: ChartTarget | undefined): string {
  return stringifyJson([target?.chart ?? null, target?.helm.values ?? null]);
}

async function render(
  target: ChartTarget,
  tree: Tree,
  {
    config,
    parsed,
    live,
    cluster,
    isDeployed,
  }: ConfiguredContext & { readonly cluster: string; readonly isDeployed?: boolean },
): Promise<Release> {
  const { chart, options, helm } = target;
  const id = idOf(target);
  const source = await live?.open(cluster === UNNAMED ? undefined : cluster, config.staleAfterSeconds);
  const settings = { ...config, options, helm, parsed, isDeployed, live: source && (async () => source) };
  const file = helm.values.at(-1) ?? config.path;
  return {
    ...(await renderTargetChart(tree, { chart, name: id.name, file }, settings).catch(failedChart)),
    id,
    options,
  };
}
