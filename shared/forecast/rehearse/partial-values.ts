// A chart that was rendered without some of its values, because a Secret holds them, differs from what is deployed in
// ways that nobody can list. So only the difference between its two renders is trusted, and laid over the live object.
import { FieldSet } from '../../apiserver/fields/field-set.ts';
import { formatPath, type Path } from '../../apiserver/fields/path.ts';
import { compare } from '../../apiserver/merge/compare.ts';
import { fieldsOf } from '../../apiserver/merge/fields-of.ts';
import { merge } from '../../apiserver/merge/merge.ts';
import { withValuesOf } from '../../apiserver/merge/place.ts';
import { extract, valueAt } from '../../apiserver/merge/select.ts';
import { asMap } from '../../apiserver/merge/shape.ts';
import { IDENTITY } from '../../release/changes.ts';
import { DesiredState } from '../../release/desired-state.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import { fieldsOwnedBy, storedFields } from '../../release/watched-fields.ts';
import { equal, type Json, type JsonObject, scalarsIn, withIn } from '../../value/json.ts';
import type { Rehearsal } from './rehearsal.ts';

const HASH = /^[\da-f]{32,}$/;
const NEW_HASH = '(a new checksum)';

/** The rehearsal of a partial manifest. Without a base it is held against itself, so that only others' edits show. */
export function withDeployedValues(rehearsal: Rehearsal, manifest: Manifest, base: Manifest | undefined): Rehearsal {
  const { type, live, desired, previous = desired, hasBase } = rehearsal;
  const { partial: reason } = manifest;
  const { own, others } = fieldsByOwner(rehearsal);
  if (reason === undefined || !live || own.isEmpty || (hasBase && !base)) return rehearsal;
  const { schema } = type;
  const part = (object: JsonObject, fields: FieldSet): JsonObject => asMap(extract(object, fields, schema));
  const over = (under: JsonObject, object: JsonObject): JsonObject => asMap(merge(under, object, schema));

  const taken = others.difference(own);
  const before = over(part(live, own), part(previous.written, taken.union(IDENTITY)));
  const { added, modified, removed } = compare(previous.written, desired.written, schema);
  const kept = part(before, fieldsOf(before, schema).withoutSubtrees(removed).union(IDENTITY));
  const after = over(kept, part(desired.written, added.union(modified)));

  // Where the live value is not the base's, the unread values have a say, and may have one in the new value too.
  const liveAt = (path: Path): Json | undefined => valueAt(live, path, schema) ?? undefined;
  const isSwayed = (path: Path): boolean =>
    !taken.has(path) && ![previous, desired].some((side) => equal(liveAt(path), side.yields(path)));
  const swayed = added.union(modified).union(removed).leaves().filter(isSwayed);
  const unknown = [...rehearsal.unknown, ...swayed.map((path) => ({ path, reason }))];
  const renewed = unknown.map(({ path }) => path).filter((path) => isNewChecksum(path, rehearsal, manifest, base));
  const settled = renewed.reduce(
    (object, path) =>
      withIn(
        object,
        path.map((step) => step.slice('f:'.length)),
        NEW_HASH,
      ),
    withValuesOf(live, after, swayed, schema),
  );
  return {
    ...rehearsal,
    desired: new DesiredState(type, settled),
    previous: base && new DesiredState(type, before),
    unknown: unknown.filter(({ path }) => !renewed.includes(path)),
  };
}

/** Charts restart Pods by an annotation with a hash of their settings. That it changes is all there is to know of it. */
function isNewChecksum(path: Path, { type }: Rehearsal, manifest: Manifest, base: Manifest | undefined): boolean {
  if (!/^\.spec\.(?:\w+\.)*metadata\.annotations[.[]/.test(formatPath(path))) return false;
  const [was, is] = [base, manifest].map((side) => scalarsIn(valueAt(side?.object, path, type.schema)).join());
  return was !== is && HASH.test(is ?? '');
}

/** The deployer's fields in the live object, and those of all other managers. */
function fieldsByOwner({ live = {}, owners, deployer }: Rehearsal): { own: FieldSet; others: FieldSet } {
  const held = (isOwn: boolean): FieldSet =>
    storedFields(
      fieldsOwnedBy(
        owners.filter(({ manager, subresource }) => (manager === deployer.manager && !subresource) === isOwn),
      ),
      live,
    );
  return { own: held(true), others: held(false) };
}
