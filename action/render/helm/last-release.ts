import { servedKind } from '../../../shared/tools/helm/capabilities.ts';
import { isHook } from '../../../shared/tools/helm/hooks.ts';
import { outlineOf } from '../../../shared/tools/helm/record.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Manifest } from '../../../shared/release/manifest/manifest.ts';
import { kindKey, type ObjectRef, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ServerInfo } from '../../../shared/apiserver/schema/server.ts';
import { type JsonObject, listIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import { type ReleaseRecord, readRecord } from '../../cluster/client/helm-record.ts';
import { readHistory } from './records.ts';
import type { ChartRequest, ReleaseMode } from './request.ts';

/** What is known of the release that an upgrade would start from. */
export interface LastRelease {
  /** 0 if there is none. Undefined if only the live objects can tell. */
  readonly revision?: number;
  readonly status?: string;
  /** That of the last revision which was deployed. */
  readonly record?: ReleaseRecord;
  /** Why there is no `record`, though there may be a release. */
  readonly unreadable?: string;
}

type Place = Pick<ChartRequest, 'name' | 'namespace'>;

export async function findLastRelease(
  live: LiveSource,
  { name, namespace }: Place,
  mode: Pick<ReleaseMode, 'storageNamespace' | 'lastRevision' | 'isNameGuessed'>,
): Promise<LastRelease> {
  const history = await readHistory(live, mode.storageNamespace ?? namespace, name);
  if (typeof history === 'string') return { revision: mode.lastRevision, unreadable: history };
  const [last] = history;
  if (!last) {
    // A dump that is called complete often lacks Secrets all the same.
    const isProof = !mode.lastRevision && !mode.isNameGuessed && (await live.age()).source !== 'file';
    return isProof ? { revision: 0 } : { revision: mode.lastRevision, unreadable: 'none was found' };
  }
  if (last.status === 'uninstalled') return { revision: 0 };
  const record = readRecord((history.find(({ status }) => status === 'deployed') ?? last).secret);
  const unreadable = record ? undefined : 'the live data does not have its content';
  return { revision: last.number, status: last.status, record, unreadable };
}

/** Where an object of the release is in the cluster. */
export function placeOf(object: JsonObject, namespace: string, { apis }: ServerInfo): ObjectRef {
  const ref = refOf(object);
  return { ...ref, namespace: servedKind(apis, object)?.namespaced === false ? '' : ref.namespace || namespace };
}

/** Whether Helm has deployed any of these objects. */
export async function isInstalled(
  live: LiveSource,
  refs: readonly ObjectRef[],
  name: string | undefined,
): Promise<boolean> {
  return (await live.read(refs.filter((ref) => ref.name))).some((found) => {
    const owner = found.state === 'present' ? helmAnnotation(found.object, 'name') : undefined;
    return owner !== undefined && owner === (name ?? owner);
  });
}

/** Without a record: the release's live objects, of those kinds that the chart still has. */
export async function annotatedObjects(
  live: LiveSource,
  { name, namespace }: Place,
  refs: readonly ObjectRef[],
): Promise<Manifest[]> {
  const scopes = new Map(refs.map((ref) => [`${kindKey(ref)} ${ref.namespace}`, ref]));
  const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
  const lists = await Promise.all(
    [...scopes.values()].map((ref) => live.list(ref, { namespace: ref.namespace, labels })),
  );
  const isMember = (object: JsonObject): boolean =>
    helmAnnotation(object, 'name') === name &&
    helmAnnotation(object, 'namespace') === namespace &&
    !isHook(object) &&
    stringIn(object, 'metadata', 'annotations', 'helm.sh/resource-policy') !== 'keep' &&
    // Controllers copy annotations to what they make.
    listIn(object, 'metadata', 'ownerReferences').length === 0 &&
    objectsIn(object, 'metadata', 'managedFields').some((entry) => stringIn(entry, 'manager')?.startsWith('helm'));
  return lists.flatMap((objects) => objects.filter(isMember).map((object) => ({ object: outlineOf(object) })));
}

function helmAnnotation(object: JsonObject, part: 'name' | 'namespace'): string | undefined {
  return stringIn(object, 'metadata', 'annotations', `meta.helm.sh/release-${part}`);
}
