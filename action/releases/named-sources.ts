import { basename, dirname, join } from 'node:path';
import { ManifestError } from '../../shared/release/manifest/read-manifests.ts';
import type { Config } from '../config/config.ts';
import { readIndex } from '../system/git/git-index.ts';
import { gitOutput } from '../system/git/repository.ts';
import type { Workspace } from '../system/git/workspace.ts';
import { CHART_FILE, readChart } from '../render/helm/chart.ts';
import { readToolFile, stringsAt } from '../render/tool-file.ts';
import { MARKERS } from './targets/sources.ts';

/** Lets charts be fetched from where the base commit's own come from. Without a base, no change is on trial. */
export function withNamedSources(config: Config, workspace: Workspace): Config {
  let found: Promise<string[]> | undefined;
  const configured = config.targets.flatMap(({ chart }) => chart?.repository ?? []);
  return { ...config, namedAtBase: async () => [...configured, ...(await (found ??= chartSources(workspace)))] };
}

async function chartSources({ root, head, base, isRepository }: Workspace): Promise<string[]> {
  if (!isRepository) return [];
  const tree = base?.tip ?? head;
  const sources: string[] = [];
  for (const file of await markersOf(root, base)) {
    if (!(await tree.has(file))) continue;
    try {
      if (basename(file) !== CHART_FILE)
        sources.push(...stringsAt(await readToolFile(tree, file), 'helmcharts', 'repo'));
      else sources.push(...(await readChart(tree, dirname(file))).dependencies.map(({ repository }) => repository));
    } catch (error) {
      if (!(error instanceof ManifestError)) throw error;
    }
  }
  return [...new Set(sources)];
}

/** The base's own list, since the change may have moved or deleted the file that names a source. */
async function markersOf(root: string, base: Workspace['base']): Promise<string[]> {
  if (!base) return (await readIndex(root, undefined)).filesNamed(MARKERS);
  const names = (await gitOutput(root, ['ls-tree', '-r', '-z', '--name-only', base.commit])).split('\0');
  return names.filter((name) => MARKERS.includes(basename(name))).map((name) => join(root, name));
}
