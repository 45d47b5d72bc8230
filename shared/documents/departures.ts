import { valueAt } from '../apiserver/merge/select.ts';
import { ownersOf } from '../apiserver/ownership/owner.ts';
import { isCeded } from '../release/ceding.ts';
import type { Drift, Located } from '../release/report/report.ts';
import { SCHEMALESS } from '../apiserver/schema/schema.ts';
import { isEnv } from '../release/secret/env.ts';
import { MASK } from '../release/secret/mask.ts';
import { equal, isObject, type JsonObject } from '../value/json.ts';
import { leavesOf } from './apply.ts';
import type { Declared } from './declared.ts';
import { contentOf } from './document.ts';

/** The fields that a manifest sets, or removes, and that stand otherwise in the live document. */
export function departures({ ref, sent, manager, options }: Declared, live: JsonObject | undefined): Located<Drift>[] {
  if (!live) return [{ path: [], type: 'deleted' }];
  const [content, owners] = [contentOf(live), ownersOf(live)];
  return leavesOf(sent)
    .leaves()
    .flatMap((path): Located<Drift>[] => {
      const [expected, found] = [valueAt(sent, path, SCHEMALESS) ?? undefined, valueAt(content, path, SCHEMALESS)];
      // A leaf that is a map is an empty one, which others may fill.
      if (isObject(expected) && isObject(found)) return [];
      if (isCeded(options.cede ?? [], ref, path)) return [];
      const holders = owners.filter(({ fields }) => !fields.at(path).isEmpty).map((owner) => owner.manager);
      // A value that cannot be seen is still the manager's own for as long as it owns the field.
      const isHidden = isEnv(path) && found === MASK && expected !== undefined;
      const isKept = isEnv(path) && expected === MASK && found !== undefined;
      if (isKept || (isHidden ? holders.includes(manager) : equal(expected, found))) return [];
      const type = found === undefined ? 'removed' : expected === undefined ? 'added' : 'changed';
      const holder = holders.find((each) => each !== manager) ?? holders[0];
      return [{ path, type, manager: holder, expected, live: found, ...(isHidden && { unverified: true }) }];
    });
}
