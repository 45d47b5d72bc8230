import { jqPath } from './jq-path.ts';
import type { Path } from '../../apiserver/fields/path.ts';
import { fieldsOf } from '../../apiserver/merge/fields-of.ts';
import { pathOfKeys, pathOfPointer } from '../../apiserver/merge/place.ts';
import { matchesObject, matchesPath } from '../../release/patterns.ts';
import type { JsonObject } from '../../value/json.ts';
import type { ManagedObject } from '../deployer.ts';

/** The fields of a manifest that `ignoreDifferences` names. */
export function ignoredFields(object: JsonObject, { options, type, ref, owners }: ManagedObject): Path[] {
  const rules = options.argocd?.ignoreDifferences?.filter((rule) => matchesObject(rule, ref)) ?? [];
  return rules.flatMap(({ jsonPointers = [], jqPathExpressions = [], paths = [], managedFieldsManagers = [] }) => {
    const trusted = owners.filter(({ manager }) => managedFieldsManagers.includes(manager));
    const isIgnored = (path: Path): boolean =>
      matchesPath(paths, path) || trusted.some(({ fields }) => fields.has(path));
    return [
      ...jsonPointers.map((pointer) => pathOfPointer(object, pointer, type.schema)),
      ...jqPathExpressions
        .flatMap((expression) => jqPath(expression)?.(object) ?? [])
        .map((keys) => pathOfKeys(object, keys, type.schema)),
      ...(paths.length + trusted.length > 0 ? fieldsOf(object, type.schema).leaves().filter(isIgnored) : []),
    ];
  });
}
