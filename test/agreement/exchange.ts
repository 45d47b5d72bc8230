import type { ResourceType } from '../../shared/apiserver/schema/resource-type.ts';
import { ApiError } from '../../shared/apiserver/meta/status.ts';
import { rulesAlone } from '../../shared/cluster/admission/expressions.ts';
import { write } from '../../shared/apiserver/api/write.ts';
import { type Admit, timestamp, type WriteRequest } from '../../shared/apiserver/meta/write-request.ts';
import { clone, equal, isObject } from '../../shared/value/json.ts';
import { canonicalJson, stringifyJson } from '../../shared/value/json-text.ts';
import type { KubeApiServer } from '../support/kube-apiserver.ts';
import { withoutAllocations } from './allocations.ts';

/** One write, and what a real API server made of it. */
export interface Exchange {
  request: WriteRequest;
  /** The server's clock when it answered, in milliseconds. */
  clock: number;
  status: number;
  /** The Status of a refusal. */
  refusal?: any;
  /** The object as it then stood. */
  after?: any;
  /** The same in its preferred API version, after a write in another. */
  stored?: any;
}

const CONTENT_TYPES = {
  apply: 'application/apply-patch+yaml',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};
const METHODS = { apply: 'PATCH', patch: 'PATCH', create: 'POST', replace: 'PUT', delete: 'DELETE' };

export function collectionPath({ group, apiVersion, plural }: ResourceType, namespace: string) {
  return `/${group ? 'apis' : 'api'}/${apiVersion}${namespace && `/namespaces/${namespace}`}/${plural}`;
}

export async function exchange(
  kube: KubeApiServer,
  type: ResourceType,
  request: WriteRequest,
  before: any,
): Promise<Exchange> {
  const { verb, namespace, name, subresource } = request;
  const collection = collectionPath(type, namespace);
  const path = verb === 'create' ? collection : [collection, name, subresource].filter(Boolean).join('/');
  const query = `?fieldManager=${request.manager}${verb === 'apply' ? `&force=${request.force}` : ''}`;
  const contentType =
    verb === 'patch' ? CONTENT_TYPES[request.patchType] : verb === 'apply' ? CONTENT_TYPES.apply : undefined;
  const { status, headers, body } = await kube.request(METHODS[verb], path + query, {
    body: request.body,
    contentType,
  });

  const answered = { request, clock: Date.parse(headers.date!), status };
  if (status >= 300) return { ...answered, refusal: body, after: before };
  const answersWithObject = subresource !== 'scale' && verb !== 'delete' && !before?.metadata.deletionTimestamp;
  const read = async (version: ResourceType) => {
    const found = await kube.request('GET', `${collectionPath(version, namespace)}/${name}`);
    return found.status === 200 ? found.body : undefined;
  };
  const [preferred = type] = type.builtIn?.versions() ?? [];
  const stored = preferred.apiVersion === type.apiVersion ? undefined : await read(preferred);
  return { ...answered, after: answersWithObject ? body : await read(type), stored };
}

/** How the engine's answer differs from the server's, if it does. */
export async function disagreement(type: ResourceType, before: any, real: Exchange): Promise<string | undefined> {
  const admit = await rulesAlone(type, () => {});
  const view = (given: Exchange) =>
    comparable(mayHideNulls(type, before) ? withoutUnseenRewrite(given, before) : given, before);
  // The server may have stamped the write a second or two before it answered.
  const attempt = (lag: number) => firstDifference(view(real), view(answer(type, before, real, lag, admit)));
  const found = attempt(0);
  return found && attempt(1000) && attempt(2000) && found;
}

/** The server stores a custom object's empty maps and nulls, and bytes sent as null, but does not show them on reading. */
function mayHideNulls({ definition, kind }: ResourceType, before: any): boolean {
  const bytes = kind === 'Secret' ? before?.data : before?.binaryData;
  return definition !== undefined || Object.values(bytes ?? {}).includes('');
}

/** Such an object can be rewritten with nothing to show for it but new stamps. */
function withoutUnseenRewrite(real: Exchange, before: any): Exchange {
  const unstamped = ({ metadata, ...rest }: any) => {
    const owners = metadata.managedFields?.map((entry: any) => canonicalJson({ ...entry, time: null })).sort();
    return { ...rest, metadata: { ...metadata, resourceVersion: null, managedFields: owners ?? null } };
  };
  return before && real.after && equal(unstamped(real.after), unstamped(before)) ? { ...real, after: before } : real;
}

function answer(
  type: ResourceType,
  before: any,
  { request, clock, after }: Exchange,
  lag: number,
  admit: Admit,
): Exchange {
  const stamps = { now: timestamp(clock - lag), uid: after?.metadata.uid ?? 'none', resourceVersion: 'new' };
  try {
    const { outcome, object } = write(type, before, request, { ...stamps, admit });
    return {
      request,
      clock,
      status: outcome === 'created' ? 201 : 200,
      after: outcome === 'deleted' ? undefined : object,
    };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { request, clock, status: error.status.code, refusal: error.status, after: before };
  }
}

/** All of an answer but the wording of a refusal, the number of the new resourceVersion, and what the server allocates. */
function comparable({ request, status, refusal, after }: Exchange, before: any) {
  if (refusal) return { status, reason: refusal.reason, ...causesOf(refusal) };
  if (!after) return { status };
  const object = clone(after);
  object.metadata.resourceVersion =
    after.metadata.resourceVersion === before?.metadata.resourceVersion ? 'same' : 'new';
  return { status, object: withoutAllocations(object, request.body, before) };
}

/** A conflict is compared word for word. */
function causesOf({ code, message, details }: any) {
  const causes: any[] = details?.causes ?? [];
  if (code === 409 && causes.length > 0)
    return { message, causes: causes.map((cause) => `${cause.field}: ${cause.message}`).sort() };
  return { fields: [...new Set<string>(causes.flatMap(({ field }) => field ?? []))].sort().join(' ') };
}

function firstDifference(real: any, ours: any, path = ''): string | undefined {
  if (equal(real, ours)) return undefined;
  const alike =
    (isObject(real) && isObject(ours)) || (Array.isArray(real) && Array.isArray(ours) && real.length === ours.length);
  if (!alike) return `${path}: the server has ${stringifyJson(real)}, the engine ${stringifyJson(ours)}`;
  for (const key of new Set([...Object.keys(real), ...Object.keys(ours)])) {
    const found = firstDifference(real[key], ours[key], `${path}/${key}`);
    if (found) return found;
  }
}
