import { describeRef, type ObjectRef } from '../apiserver/meta/object-ref.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import type { Unchecked } from '../release/report/report.ts';
import type { JsonObject } from '../value/json.ts';
import { listed } from '../value/text/wording.ts';

const FIELDS_NAMED = 5;

/** What a manifest uses that merges as the cluster says, but that the engine has no rules for. */
export function unknownRules({ builtIn }: ResourceType, ref: ObjectRef, manifest: JsonObject): Unchecked[] {
  const fields = builtIn?.unknownFields(manifest) ?? [];
  if (!builtIn?.isUnknown && fields.length === 0) return [];
  const what = builtIn?.isUnknown ? 'this kind' : listed(fields, FIELDS_NAMED);
  const message = `${describeRef(ref)}: the cluster's validation, defaults and feature gates for ${what} are not known.`;
  return [{ code: 'validation-unknown', message }];
}
