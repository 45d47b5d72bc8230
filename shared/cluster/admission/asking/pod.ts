// The built-in plug-ins that change a new Pod before any webhook sees it, and that nothing else in a forecast depends on.
import { withDefaultAdmission } from '../../../apiserver/kinds/core/pod.ts';
import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { type JsonObject, listIn, objectIn, objectsIn, stringIn } from '../../../value/json.ts';
import type { Review } from '../review.ts';

const TOKEN_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const TOKEN_PREFIX = 'kube-api-access-';
const TOKEN_SOURCES: JsonObject[] = [
  { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
  { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
  { downwardAPI: { items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }] } },
];

export function asWebhooksMeetIt(pod: JsonObject, { surroundings }: Review): JsonObject {
  const given = withDefaultAdmission(objectIn(pod, 'spec') ?? {}, undefined);
  const name = stringIn(given, 'serviceAccountName') || 'default';
  const found = surroundings.objects.get({ group: '', kind: 'ServiceAccount', namespace: refOf(pod).namespace, name });
  const account = found.state === 'present' ? found.object : {};
  const spec: JsonObject = { ...given, serviceAccountName: name, serviceAccount: name };
  if (!spec.imagePullSecrets && account.imagePullSecrets) spec.imagePullSecrets = account.imagePullSecrets;
  const isMounted = (spec.automountServiceAccountToken ?? account.automountServiceAccountToken) !== false;
  return { ...pod, spec: isMounted ? withToken(spec) : spec };
}

function withToken(spec: JsonObject): JsonObject {
  const own = objectsIn(spec, 'volumes').find((volume) => stringIn(volume, 'name')?.startsWith(TOKEN_PREFIX));
  const name = stringIn(own, 'name') ?? `${TOKEN_PREFIX}xxxxx`;
  const lacksToken = (container: JsonObject): boolean =>
    objectsIn(container, 'volumeMounts').every(({ mountPath }) => mountPath !== TOKEN_FOLDER);
  const lists = ['initContainers', 'containers'].filter((list) => objectsIn(spec, list).some(lacksToken));
  const mount = { name, readOnly: true, mountPath: TOKEN_FOLDER };
  const mounted = { ...spec };
  for (const list of lists) {
    mounted[list] = objectsIn(spec, list).map((each) =>
      lacksToken(each) ? { ...each, volumeMounts: [...listIn(each, 'volumeMounts'), mount] } : each,
    );
  }
  if (lists.length > 0 && !own)
    mounted.volumes = [...listIn(spec, 'volumes'), { name, projected: { sources: TOKEN_SOURCES, defaultMode: 420 } }];
  return mounted;
}
