import { type ObjectRef, refOf } from '../../shared/apiserver/meta/object-ref.ts';
import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { badRequest, noSuchRoute } from '../../shared/apiserver/meta/status.ts';
import type { AppContext } from '../http/context.ts';
import type { ClusterStore } from '../store/cluster-store.ts';
import { subresourcesOf } from './discovery.ts';

/** What a resource URL points at, and the means to answer for it. */
export interface RequestInfo {
  readonly cluster: string;
  readonly store: ClusterStore;
  readonly type: ResourceType;
  /** Empty for a cluster-scoped kind, and for a collection across all namespaces. */
  readonly namespace: string;
  /** Empty for a collection. */
  readonly name: string;
  readonly subresource: 'status' | 'scale' | undefined;
  /** For the response's `Warning` headers, whether it is an answer or a refusal. */
  readonly warnings: string[];
}

/** Reads `/clusters/C/(api|apis/GROUP)/VERSION[/namespaces/NAMESPACE]/PLURAL[/NAME[/SUBRESOURCE]]`. */
export async function requestInfoOf(c: AppContext, cluster: string, store: ClusterStore): Promise<RequestInfo> {
  const [root, ...segments] = new URL(c.req.url).pathname.replace(/\/$/, '').split('/').slice(3).map(decodeSegment);
  const [group = '', version = '', ...path] = root === 'api' ? ['', ...segments] : segments;
  // A Namespace's own subresource looks like a collection inside it.
  const inNamespace = path[0] === 'namespaces' && path.length > 2 && path[2] !== 'status';
  const namespace = inNamespace ? (path[1] ?? '') : '';
  const [plural = '', name = '', wanted, ...extra] = path.slice(inNamespace ? 2 : 0);

  const type = extra.length === 0 && (await store.typeOf(group, version, plural));
  if (!type || (type.namespaced ? name && !namespace : namespace)) throw noSuchRoute();
  // Serving a kind would reveal its CRD to a caller who may not read that.
  if (type.definition && !c.var.caller.may('read', cluster, refOf(type.definition))) throw noSuchRoute();
  const subresource = subresourcesOf(type).find((served) => served === wanted);
  if (wanted && !subresource) throw noSuchRoute();
  return { cluster, store, type, namespace, name, subresource, warnings: store.warnings };
}

function decodeSegment(segment: string): string {
  if (segment === '') throw noSuchRoute();
  let decoded: string;
  try {
    decoded = decodeURIComponent(segment);
  } catch {
    throw badRequest('the path is not validly percent-encoded');
  }
  if (/[/%]/.test(decoded)) throw badRequest("a name in the path may not contain '/' or '%'");
  return decoded;
}

export function refTo({ type, namespace, name }: Pick<RequestInfo, 'type' | 'namespace' | 'name'>): ObjectRef {
  return { group: type.group, kind: type.kind, namespace, name };
}
