import { CLUSTER_IDENTITY } from '../../../shared/protocol/sync.ts';
import { type JsonObject, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { isRefusal, type KubeApi } from '../../cluster/kube/kube-api.ts';

const NAMESPACES = '/api/v1/namespaces';

/** The uid of kube-system. Undefined if the role may neither get nor list it. */
export async function readClusterUid(api: KubeApi, signal?: AbortSignal): Promise<string | undefined> {
  const { name } = CLUSTER_IDENTITY;
  const hidden = (error: unknown): undefined => {
    if (!isRefusal(error, 403, 404)) throw error;
  };
  const listed = (): Promise<JsonObject | undefined> =>
    api
      .get(NAMESPACES, { query: { fieldSelector: `metadata.name=${name}` }, signal })
      .then((list) => objectsIn(list, 'items').find((item) => stringIn(item, 'metadata', 'name') === name), hidden);
  const namespace = (await api.get(`${NAMESPACES}/${name}`, { signal }).catch(hidden)) ?? (await listed());
  return stringIn(namespace, 'metadata', 'uid');
}
