import type { Manifest } from '../../release/manifest/manifest.ts';
import { extract, valueAt } from '../../apiserver/merge/select.ts';
import { DesiredState, withStringDataFolded } from '../../release/desired-state.ts';
import type { Obstacle } from '../../release/report/report.ts';
import { equal, scalarsIn } from '../../value/json.ts';
import { fieldsByOwner, withDeployedValues } from './partial-values.ts';
import type { Rehearsal } from './rehearsal.ts';
import { unknownFields } from './unknown-values.ts';

/** Fits a rehearsal to manifests that are made from Secrets' values, whether or not those are known. */
export function withSecretValues(
  rehearsal: Rehearsal,
  manifest: Manifest,
  base: Manifest | undefined,
): Rehearsal | Obstacle {
  const manifests = base ? [manifest, base] : [manifest];
  if (!manifests.some((each) => each.secrets ?? each.partial ?? each.unknownValues)) return rehearsal;
  const { live, leavesGit, hasBase } = rehearsal;
  if (manifest.partial !== undefined && !live && !leavesGit && (!hasBase || equal(manifest.object, base?.object))) {
    return {
      outcome: 'skipped',
      reason: `it is not in the cluster, perhaps by a value that is not known: ${manifest.partial}`,
    };
  }
  return {
    ...(leavesGit ? rehearsal : withDeployedValues(rehearsal, manifest, base)),
    secrets: secretsOf(rehearsal, manifests),
  };
}

/** What a report must not show of an object that is made from Secrets' values: those known, and those in the live object. */
function secretsOf(rehearsal: Rehearsal, manifests: readonly Manifest[]): string[] {
  const { type, live } = rehearsal;
  const known = manifests.flatMap(({ secrets = [] }) => secrets);
  const marked = manifests.flatMap((each) => unknownFields(each, type.schema).filter(({ from }) => from !== undefined));
  const isPartial = manifests.some(({ partial }) => partial !== undefined);
  if (!live || (marked.length === 0 && !isPartial)) return known;
  const written = new Set(
    manifests.flatMap(({ object }) => {
      const folded = withStringDataFolded(type, object);
      return scalarsIn([
        folded,
        new DesiredState(type, folded).canonical ?? null,
        rehearsal.deployer.decorate?.(folded) ?? null,
      ]);
    }),
  );
  const held = [
    ...marked.map(({ path }) => valueAt(live, path, type.schema)),
    isPartial ? extract(live, fieldsByOwner(rehearsal).own, type.schema) : undefined,
  ];
  return [...known, ...held.flatMap(scalarsIn).filter((text) => !written.has(text))];
}
