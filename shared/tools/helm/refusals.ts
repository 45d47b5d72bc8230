// Why Helm gives up on a release before it writes any object.
import type { Manifest } from '../../release/manifest/manifest.ts';
import { describeRef, refOf } from '../../apiserver/meta/object-ref.ts';
import type { ServerInfo } from '../../apiserver/schema/server.ts';
import { type JsonObject, stringIn } from '../../value/json.ts';
import { definedApis, servedKind } from './capabilities.ts';
import { LARGEST_RECORD } from './record.ts';

/** Go's gzip and Node's differ a little. */
export const SIZE_TOLERANCE = 0.02;

export function stuckRelease(status: string | undefined): string | undefined {
  if (!status?.startsWith('pending-')) return undefined;
  return (
    `another operation (install/upgrade/rollback) is in progress: the last revision is ${status}. ` +
    'If nothing is deploying it, run helm rollback'
  );
}

/** Helm reads the last manifest through the server's discovery, whatever the new one has. */
export function lostApi(recorded: readonly JsonObject[], { apis, assumed }: ServerInfo): string | undefined {
  const isLost = (object: JsonObject): boolean =>
    !servedKind(apis, object) &&
    !apis.some(({ apiVersion, unreadable }) => unreadable && apiVersion === object.apiVersion);
  const lost = assumed === undefined ? recorded.find(isLost) : undefined;
  if (!lost) return undefined;
  return (
    `unable to build kubernetes objects from current release manifest: it has ${describeRef(refOf(lost))} in ` +
    `${stringIn(lost, 'apiVersion')}, which the cluster does not serve. Repair the record first, as with helm mapkubeapis`
  );
}

export function oversizedRecord(size: number): string | undefined {
  if (size <= LARGEST_RECORD * (1 + SIZE_TOLERANCE)) return undefined;
  return (
    `Helm's record of the release would have about ${size} bytes, and a Secret holds ${LARGEST_RECORD}: Too long. ` +
    "The record holds all of the chart's files, so list those that no template needs in .helmignore"
  );
}

/** The members' kinds are resolved before any hook runs. */
export function kindFromHook(manifests: readonly Manifest[], { apis }: ServerInfo): string | undefined {
  const objectsOf = (...roles: string[]): JsonObject[] =>
    manifests.flatMap(({ object, helm }) => (roles.includes(helm?.role ?? '') ? [object] : []));
  const [late, early] = [definedApis(objectsOf('pre-hook')), definedApis(objectsOf('crd', 'replaced-crd'))];
  const member = objectsOf('member').find(
    (object) => servedKind(late, object) && !servedKind([...apis, ...early], object),
  );
  if (!member) return undefined;
  const noMatch = `no matches for kind "${refOf(member).kind}" in version "${stringIn(member, 'apiVersion')}"`;
  return `${noMatch}. Its CRD is a hook, but every kind is resolved before the first hook runs`;
}
