import { CLUSTER_IDENTITY } from '../../../shared/protocol/sync.ts';
import { objectsIn, stringIn } from '../../../shared/value/json.ts';
import { type KubeApi, tolerating } from '../../cluster/kube/kube-api.ts';

const NAMESPACES = '/api/v1/namespaces';

/** The uid of kube-system. Undefined if the role may neither get nor list it. */
export async function readClusterUid(api: KubeApi, signal?: AbortSignal): Promise<string | undefined> {
  const { name } = CLUSTER_IDENTITY;
  const namespace = await tolerating(api.get(`${NAMESPACES}/${name}`, { signal }), 403, 404);
  if (namespace) return stringIn(namespace, 'metadata', 'uid');
  const query = { fieldSelector: `metadata.name=${name}` };
  const items = objectsIn(await tolerating(api.get(NAMESPACES, { query, signal }), 403, 404), 'items');
  const listed = items.find((item) => stringIn(item, 'metadata', 'name') === name);
  return stringIn(listed, 'metadata', 'uid');
}
