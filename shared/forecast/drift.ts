import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { Path } from '../apiserver/fields/path.ts';
import { withValuesOf } from '../apiserver/merge/place.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import { isCeded } from '../release/ceding.ts';
import { differences } from '../release/changes.ts';
import { DesiredState } from '../release/desired-state.ts';
import type { Manifest } from '../release/manifest/manifest.ts';
import { isWithin } from '../release/patterns.ts';
import type { Drift, Located } from '../release/report/report.ts';
import { watchedFields } from '../release/watched-fields.ts';
import { ObjectClient } from '../tools/client.ts';
import { equal, type JsonObject, withIn } from '../value/json.ts';
import { unlessThrown } from '../value/unless-thrown.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';
import { unknownFields } from './rehearse/unknown-values.ts';

/** The fields that a manifest sets and whose live value differs, after defaults and canonical forms. */
export function driftOf(rehearsal: Rehearsal, manifest: Manifest, declared: DesiredState): Located<Drift>[] {
  const { type, ref, live, owners, options, deployer } = rehearsal;
  if (!live) return [{ path: [], type: 'deleted' }];
  const ignored = deployer.ignores?.(declared.object) ?? [];
  const exempt = FieldSet.of([...ignored, ...unknownFields(manifest, type.schema).map(({ path }) => path)]);
  if (exempt.member) return [];
  const expected =
    ignored.length > 0 ? new DesiredState(type, withValuesOf(live, declared.object, ignored, type.schema)) : declared;
  if (!expected.canonical) return [];

  // What only the deployer adds is not the manifest's.
  const written = new DesiredState(type, manifest.object);
  const departures = differences(expected.canonical, live, type.schema).filter(
    ({ path, reordered }) =>
      !reordered && written.sets(path) && !isWithin(exempt, path) && !isCeded(options.cede ?? [], ref, path),
  );
  if (departures.length === 0) return [];

  const restored = restore(rehearsal, expected.written);
  const holders = owners.map(({ manager, fields }) => ({ manager, fields: watchedFields(fields, live) }));
  const holderOf = (path: Path): string | undefined => {
    const managers = holders.filter(({ fields }) => !fields.at(path).isEmpty).map(({ manager }) => manager);
    return managers.find((manager) => manager !== deployer.manager) ?? managers[0];
  };
  return departures
    .filter(({ path, to }) => !restored || !equal(valueAt(restored, path, type.schema) ?? undefined, to))
    .map(({ path, from, to }) => ({
      path,
      type: to === undefined ? 'removed' : 'changed',
      manager: to === undefined ? undefined : holderOf(path),
      expected: from ?? written.at(path),
      live: to,
    }));
}

/** What applying the manifest would not bring back is the server's own doing, such as an allocated address. */
function restore({ type, ref, live, now }: Rehearsal, manifest: JsonObject): JsonObject | undefined {
  const client = new ObjectClient({ type, ref, live, now, manager: 'fieldgate-drift' });
  return unlessThrown(ApiError, () => {
    client.apply(withIn(manifest, ['metadata', 'resourceVersion'], undefined), true);
    return client.object;
  });
}
