import type { Config, Deployment, TargetRule } from '../../config/config.ts';
import type { Inputs } from '../../render/inputs.ts';
import type { SearchScope } from './scope.ts';
import { isCovered, isNamed, type Source, type Sources } from './sources.ts';

/** One way in which the configuration deploys a source. */
export interface Assignment {
  readonly source: Source;
  readonly deployment: Deployment | TargetRule;
  /** `any`: whichever cluster the user names. `none`: no rule maps it to one. */
  readonly clusters: readonly string[] | 'any' | 'none';
}

export interface Rules {
  readonly scope: SearchScope;
  readonly config: Config;
  /** What live releases are made from. Left out where no live object names the repository. */
  readonly deployed?: Inputs;
}

/** How a source is deployed. Empty if it is only a part of another, or an overlay above it leaves it out. */
export async function assign(source: Source, sources: Sources, rules: Rules): Promise<Assignment[]> {
  const { scope, config, deployed } = rules;
  if (!isCovered(source, scope.searched)) return [];
  const among = (targets: readonly TargetRule[]): TargetRule[] =>
    targets.filter(({ paths }) => isCovered(source, paths));
  const [known, added] = [among(config.targets), among(config.addedTargets)];
  const covering = known.length === 0 && added.length > 0 && isFree(source.file, rules) ? added : known;
  const assignments = await byTargets(source, sources, covering);
  if (assignments.length > 0 || (covering.length > 0 && !scope.isNamed)) return assignments;
  if (!(await sources.isAskedFor(source, scope.searched))) return [];
  const deployment = covering[0] ?? config.defaults;
  if (deployed) return [{ source, deployment, clusters: 'none' }];
  // A target that the change adds must not get its other files checked as lone manifests.
  const isLone = config.addedTargets.length === 0 || (config.defaults.options.deployer ?? 'auto') !== 'auto';
  const isMapped = scope.isNamed || (config.targets.length === 0 && isLone);
  return [{ source, deployment, clusters: deployment.clusters ?? (isMapped ? 'any' : 'none') }];
}

/** Whether a target that the change adds may have this file. */
export function isFree(file: string, { config, deployed }: Rules): boolean {
  return !deployed?.reads(file) && !deployed?.holds(file) && !config.targets.some(({ paths }) => paths.covers(file));
}

/** For each cluster the first target counts. A later one that names the source installs it again, under another release or namespace. */
async function byTargets(source: Source, sources: Sources, targets: readonly TargetRule[]): Promise<Assignment[]> {
  const taken = new Set<string>();
  const assignments: Assignment[] = [];
  for (const target of targets) {
    if (!(await sources.isAskedFor(source, target.paths))) continue;
    const installation = (cluster: string): string =>
      `${cluster} ${target.options.release} ${target.options.namespace}`;
    const keyOf = isNamed(source, target.paths) ? installation : (cluster: string): string => cluster;
    const free = (target.clusters ?? ['']).filter((cluster) => !taken.has(keyOf(cluster)));
    for (const cluster of free) taken.add(cluster).add(installation(cluster));
    if (free.length > 0) assignments.push({ source, deployment: target, clusters: target.clusters ? free : 'any' });
  }
  return assignments;
}
