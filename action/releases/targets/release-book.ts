import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { DOCUMENTS, isDocument } from '../../../shared/apiserver/meta/document-kinds.ts';
import { refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Release, Releases } from '../../../shared/release/release.ts';
import type { ReportParts } from '../../../shared/release/report/report.ts';
import { type ClusterChoice, UNNAMED } from './cluster-choice.ts';

/** One cluster's releases. Apps, databases and stacks are those of the cluster DOCUMENTS. */
export interface ClusterReleases extends Releases {
  /** Absent when a file or a kubeconfig is read, and nothing names its cluster. */
  readonly cluster?: string;
}

/** Gathers what discovery finds: each cluster's releases, and what the report must say of the rest. */
export class ReleaseBook {
  readonly notes: ReportParts[] = [];
  readonly #hasBase: boolean;
  readonly #clusters = new Map<string, Record<'base' | 'head', Release[]>>();

  constructor(hasBase: boolean) {
    this.#hasBase = hasBase;
  }

  add(side: 'base' | 'head', cluster: string, release: Release): void {
    const sides = this.#clusters.get(cluster) ?? { base: [], head: [] };
    this.#clusters.set(cluster, sides);
    sides[side].push(release);
  }

  note(parts: ReportParts): void {
    this.notes.push(parts);
  }

  /** The clusters that have something to check, by name, and the documents last. */
  clusters(choice: ClusterChoice, hasUnmapped: boolean): ClusterReleases[] {
    const hasWork = ({ manifests, failure, inventory, unchecked }: Release): boolean =>
      manifests.length > 0 || failure !== undefined || Boolean(inventory?.length) || Boolean(unchecked?.length);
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
        base: this.#hasBase ? parts.flatMap(({ base }) => base) : undefined,
      };
    });
  }
}

export function holdsDocument({ object }: Manifest): boolean {
  return isDocument(refOf(object));
}
