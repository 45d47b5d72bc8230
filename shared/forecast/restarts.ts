import { fieldPath, type Path, startsWith } from '../apiserver/fields/path.ts';
import { kindKey, refOf } from '../apiserver/meta/object-ref.ts';
import { getIn, type JsonObject } from '../value/json.ts';

const ROLLING_KINDS = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet', 'argoproj.io/Rollout'];
const TEMPLATE = fieldPath('spec', 'template');

/** Whether the workload's controller answers these changes by replacing running Pods. */
export function restartsPods(result: JsonObject, changed: readonly { readonly path: Path }[]): boolean {
  const spec = getIn(result, 'spec');
  const isAtRest =
    getIn(spec, 'paused') === true ||
    getIn(spec, 'replicas') === 0 ||
    getIn(spec, 'updateStrategy', 'type') === 'OnDelete';
  return (
    ROLLING_KINDS.includes(kindKey(refOf(result))) &&
    !isAtRest &&
    changed.some(({ path }) => startsWith(path, TEMPLATE))
  );
}
