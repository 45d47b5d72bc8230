import { refOf } from '../../../apiserver/meta/object-ref.ts';
import { type JsonObject, objectIn, stringIn } from '../../../value/json.ts';
import { KUSTOMIZE_GROUP, SOURCE_GROUP } from '../references.ts';
import { fieldsIn } from '../spec.ts';

/** The source and the Kustomization that a FluxInstance's `sync` makes, as far as it decides them. */
export function syncObjects(instance: JsonObject): JsonObject[] {
  const sync = objectIn(instance, 'spec', 'sync');
  if (!sync) return [];
  const { namespace } = refOf(instance);
  const { kind = '', url = '', ref = '', path = '', pullSecret } = sync;
  const metadata = { name: stringIn(sync, 'name') || namespace, namespace };
  const place: JsonObject =
    kind === 'Bucket'
      ? { endpoint: url, bucketName: ref }
      : { url, ref: { [kind === 'OCIRepository' ? 'tag' : 'name']: ref } };
  const source = {
    interval: '1m',
    ...fieldsIn(sync, ['interval', 'provider']),
    ...place,
    ...(pullSecret ? { secretRef: { name: pullSecret } } : {}),
  };
  const spec = { interval: '10m', path, prune: true, sourceRef: { kind, name: metadata.name } };
  return [
    { apiVersion: `${SOURCE_GROUP}/v1`, kind, metadata, spec: source },
    { apiVersion: `${KUSTOMIZE_GROUP}/v1`, kind: 'Kustomization', metadata, spec },
  ];
}
