import { join } from 'node:path';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { type Release, releaseKey } from '../../../shared/release/release.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { Inputs } from '../../render/inputs.ts';
import type { Side } from '../../releases/cluster-view.ts';
import type { DeclaredRelease } from '../../releases/declared-release.ts';
import type { Discovery } from '../../releases/discover.ts';
import type { TargetRelease } from '../../releases/targets/declare.ts';

/** What is rendered as a whole: a release, or one file, overlay or chart of a target. */
export interface Part {
  /** The same in every discovery. */
  readonly key: string;
  readonly cluster: string | undefined;
  readonly release: Release;
  readonly manifests: readonly Manifest[];
  readonly inputs: Inputs;
  /** The folders that it is rendered from. Its other files are its bases'. */
  readonly folders: readonly string[];
}

export function partsOf({ clusters }: Discovery, side: Side, root: string): Part[] {
  return clusters.flatMap(({ cluster, [side]: releases = [] }) =>
    releases.flatMap((release: Release & { declared?: DeclaredRelease & Partial<TargetRelease> }): Part[] => {
      const { id, declared, manifests } = release;
      const common = (file = ''): Pick<Part, 'key' | 'cluster' | 'release'> => {
        return { key: JSON.stringify([cluster, releaseKey(id), file]), cluster, release };
      };
      if (declared || release.failure) {
        const { source, inputs = new Inputs() } = declared ?? {};
        return [{ ...common(source?.file), manifests, inputs, folders: source ? [source.path] : inputs.folders }];
      }
      const rendered = manifests.filter(({ isUntouched }) => !isUntouched);
      return Array.from(
        groupedBy(rendered, ({ file = '' }) => join(root, file)),
        ([file, some]) => ({
          ...common(file),
          manifests: some,
          inputs: new Inputs().addFiles([file]),
          folders: [file],
        }),
      );
    }),
  );
}
