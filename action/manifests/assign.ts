import type { Config, Deployment } from '../config/config.ts';
import type { Scope } from './scope.ts';
import { isCovered, isNamed, type Unit, type Units } from './units.ts';

/** One way in which a unit is deployed. */
export interface Assignment {
  readonly unit: Unit;
  readonly deployment: Deployment;
  /** `any`: whichever cluster the user names. `none`: no rule maps it to one. */
  readonly clusters: readonly string[] | 'any' | 'none';
}

/** How a unit is deployed. Empty if it is only a part of another, or an overlay above it leaves it out. */
export async function assign(unit: Unit, units: Units, scope: Scope, config: Config): Promise<Assignment[]> {
  if (!isCovered(unit, scope.searched)) return [];
  const covering = config.targets.filter(({ paths }) => isCovered(unit, paths));
  const assignments = await byTargets(unit, units, covering);
  if (assignments.length > 0 || (covering.length > 0 && !scope.isNamed)) return assignments;
  if (!(await units.isAskedFor(unit, scope.searched))) return [];
  const deployment = covering[0] ?? config.defaults;
  const isMapped = scope.isNamed || config.targets.length === 0;
  return [{ unit, deployment, clusters: deployment.clusters ?? (isMapped ? 'any' : 'none') }];
}

/** For each cluster the first target counts. A later one that names the unit installs it again, under another release or namespace. */
async function byTargets(unit: Unit, units: Units, targets: Config['targets']): Promise<Assignment[]> {
  const taken = new Set<string>();
  const assignments: Assignment[] = [];
  for (const target of targets) {
    if (!(await units.isAskedFor(unit, target.paths))) continue;
    const installation = (cluster: string): string =>
      `${cluster} ${target.options.release} ${target.options.namespace}`;
    const keyOf = isNamed(unit, target.paths) ? installation : (cluster: string): string => cluster;
    const free = (target.clusters ?? ['']).filter((cluster) => !taken.has(keyOf(cluster)));
    for (const cluster of free) taken.add(cluster).add(installation(cluster));
    if (free.length > 0) assignments.push({ unit, deployment: target, clusters: target.clusters ? free : 'any' });
  }
  return assignments;
}
