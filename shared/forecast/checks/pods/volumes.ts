import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { CLAIM, VOLUME } from '../../../cluster/admission/kinds.ts';
import type { ClusterView } from '../../../cluster/cluster-reader.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { type JsonObject, objectIn, objectsIn, stringIn } from '../../../value/json.ts';
import { labelTestOf, meetsAffinity } from './placement.ts';
import type { Launch } from './pod-change.ts';

/** A claim that all of a workload's Pods mount. */
export interface Mount {
  readonly claim: JsonObject;
  /** Undefined until it is bound, or if the live data lacks it. */
  readonly volume: JsonObject | undefined;
  /** Its place among the Pod's volumes. */
  readonly index: number;
}

export function claimNameOf(volume: JsonObject): string | undefined {
  return stringIn(volume, 'persistentVolumeClaim', 'claimName');
}

/** Not the claims that a StatefulSet makes for each Pod. */
export async function mountsOf({ write, ref, after }: Launch, cluster: ClusterView): Promise<Mount[]> {
  const perPod = objectsIn(write.object, 'spec', 'volumeClaimTemplates').map((template) => refOf(template).name);
  const mounts = objectsIn(after.pod, 'spec', 'volumes').map(async (mounted, index): Promise<Mount[]> => {
    const name = perPod.includes(stringIn(mounted, 'name') ?? '') ? undefined : claimNameOf(mounted);
    const claim = name && objectOf(await cluster.get({ ...CLAIM, namespace: ref.namespace, name }));
    if (!claim) return [];
    const bound = stringIn(claim, 'spec', 'volumeName');
    const volume = bound ? objectOf(await cluster.get({ ...VOLUME, namespace: '', name: bound })) : undefined;
    return [{ claim, volume, index }];
  });
  return (await Promise.all(mounts)).flat();
}

export function nodesReaching(mounts: readonly Mount[], nodes: readonly JsonObject[]): JsonObject[] {
  const affinities = mounts.map(({ volume }) => objectIn(volume, 'spec', 'nodeAffinity', 'required'));
  return nodes.filter((node) => affinities.every((each) => meetsAffinity(each, refOf(node).name, labelTestOf(node))));
}
