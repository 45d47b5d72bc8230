import { describeRef, type GroupKind, NAMESPACE, refKey, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { Manifest } from '../../release/manifest/manifest.ts';
import type { Rendering } from '../../release/release.ts';
import type { Unchecked } from '../../release/report/report.ts';
import { objectsIn, stringIn, stringsIn } from '../../value/json.ts';
import { type Application, managedNamespace } from './application.ts';
import { jqPath } from './jq-path.ts';
import { runsOnDeletion } from './order.ts';
import { optionsOn, syncOptionsCaveat } from './sync-options.ts';

/** What a sync takes of all that the sources rendered. Of two definitions of one object, only the last is applied. */
export function syncedObjects(
  rendering: Rendering,
  application: Application,
  isExcluded: (kind: GroupKind) => boolean,
): Rendering {
  const taken = rendering.manifests.filter(({ object }) => !isExcluded(refOf(object)));
  const keyOf = (manifest: Manifest): unknown => {
    const ref = refOf(manifest.object);
    return ref.name ? refKey({ ...ref, namespace: ref.namespace || application.namespace }) : manifest;
  };
  const last = new Set(new Map(taken.map((manifest) => [keyOf(manifest), manifest])).values());
  const definesNamespace = taken.some(
    ({ object }) =>
      sameKind(refOf(object), NAMESPACE) && stringIn(object, 'metadata', 'name') === application.namespace,
  );
  const namespace = definesNamespace ? undefined : managedNamespace(application);
  return {
    ...rendering,
    manifests: [...(namespace ? [namespace] : []), ...taken.filter((manifest) => last.has(manifest))],
    definitions: [...(rendering.definitions ?? []), ...taken.filter((manifest) => !last.has(manifest))],
    removalHooks: taken.filter(runsOnDeletion),
    unchecked: [
      ...(rendering.unchecked ?? []),
      ...unreadExpressions(application),
      ...unreadOptions(taken, application),
    ],
  };
}

function unreadExpressions({ object }: Application): Unchecked[] {
  return objectsIn(object, 'spec', 'ignoreDifferences')
    .flatMap((rule) => stringsIn(rule, 'jqPathExpressions'))
    .filter((expression) => !jqPath(expression))
    .map((expression) => ({
      code: 'setting-unmodelled',
      message: `${describeRef(refOf(object))}: the jq expression ${expression} is taken to ignore nothing.`,
    }));
}

/** Said once for an Application, since a chart may put the annotation on all its objects. */
function unreadOptions(manifests: readonly Manifest[], { object }: Application): Unchecked[] {
  const caveat = syncOptionsCaveat([...new Set(manifests.flatMap((each) => optionsOn(each.object)))]);
  return caveat
    ? [{ code: 'setting-unmodelled', message: `An object of ${describeRef(refOf(object))} ${caveat}.` }]
    : [];
}
