import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import type { Release, Releases } from '../../shared/release/release.ts';
import type { ReportParts } from '../../shared/release/report/report.ts';
import { keptIn } from '../../shared/value/grouping.ts';
import type { Side } from './cluster-view.ts';
import { type ClusterChoice, UNNAMED } from './targets/cluster-choice.ts';

/** One cluster's releases. Apps, databases and stacks are those of the cluster DOCUMENTS. */
export interface ClusterReleases extends Releases {
  /** Absent when a file or a kubeconfig is read, and nothing names its cluster. */
  readonly cluster?: string;
}

/** What discovery has found: each cluster's releases, and what the report must say of the rest. */
export class Found {
  readonly rest: ReportParts[] = [];
  readonly #clusters = new Map<string, Record<Side, Release[]>>();

  add(side: Side, cluster: string, release: Release): void {
    keptIn(this.#clusters, cluster, () => ({ base: [], head: [] }))[side].push(release);
  }

  /** The clusters that have something to check, by name, and the documents last. */
  clusters(choice: ClusterChoice, hasBase: boolean, hasUnmapped: boolean): ClusterReleases[] {
    const checked = [...this.#clusters].filter(([, { base, head }]) => base.some(hasWork) || head.some(hasWork));
    const names = checked.map(([name]) => name).filter((name) => name !== DOCUMENTS);
    const only = choice.settle(new Set(names), hasUnmapped);
    const settled = (name: string): string => (name === UNNAMED ? only : name);
    const order = [...new Set(names.map(settled))].sort();
    if (names.length < checked.length) order.push(DOCUMENTS);
    return order.map((name) => {
      const parts = checked.filter(([each]) => settled(each) === name).map(([, sides]) => sides);
      return {
        cluster: name === UNNAMED ? undefined : name,
        head: parts.flatMap(({ head }) => head),
        base: hasBase ? parts.flatMap(({ base }) => base) : undefined,
      };
    });
  }
}

export function hasWork({ manifests, failure, inventory, unchecked }: Release): boolean {
  return manifests.length > 0 || failure !== undefined || Boolean(inventory?.length) || Boolean(unchecked?.length);
}
