import { join, relative, sep } from 'node:path';
import type { RenderContext } from '../renderer.ts';
import { type Sandbox, writeWithFolders } from '../sandbox.ts';
import type { Chart } from './chart.ts';
import { CHART_NAME, fetchChart, type FetchedChart } from './fetch-chart.ts';

/**
 * Copies a chart to `to`, with every dependency in its `charts` folder, and gives the tree's file for each copy.
 * `helm dependency build` is not used: it would follow whatever the lock file names, and misses nested local charts.
 */
export async function exportChart(
  chart: Chart,
  to: string,
  sandbox: Sandbox,
  context: RenderContext,
): Promise<Map<string, string>> {
  const { tree } = context;
  if (chart.error) throw chart.error;
  const copies = new Map<string, string>();
  const vendored = new Set<string>();
  for (const file of await tree.walk(chart.path)) {
    const inner = relative(chart.path, file);
    const [folder, entry] = inner.split(sep);
    const name = folder === 'charts' ? entry?.replace(/-v?\d+\.\d+\.\d+.*\.tgz$/, '') : undefined;
    // An archive of a local dependency may be older than its source, and would hide a change there.
    if (name !== entry && chart.dependencies.some((dependency) => dependency.local && dependency.name === name))
      continue;
    if (name) vendored.add(name);
    copies.set(join(to, inner), file);
    await sandbox.copy(file, join(to, inner));
  }
  for (const { name, version, local, repository } of chart.dependencies) {
    // Helm itself reports a dependency that has no repository and is missing.
    if (vendored.has(name) || !repository) continue;
    if (!CHART_NAME.test(name)) throw tree.error(chart.file, 'a dependency has no valid name');
    if (local) {
      const inner = await exportChart(local, join(to, 'charts', name), sandbox, context);
      for (const [copy, file] of inner) copies.set(copy, file);
    } else {
      const { archive, digest } = await fetchChart({ repository, name, version }, context, chart.file);
      writeWithFolders(join(to, 'charts', `${name}-${digest.slice(-12)}.tgz`), archive);
    }
  }
  return copies;
}

export function exportFetched({ files }: FetchedChart, to: string): void {
  // Helm applies .helmignore to a folder, but not to an archive.
  for (const [path, content] of files) if (path !== '.helmignore') writeWithFolders(join(to, path), content);
}
