// What no release holds: objects that a person made in a deployed namespace, and ClusterRoleBindings.
import { Registry } from '../apiserver/api/registry.ts';
import {
  CRD,
  type GroupKind,
  kindKey,
  NAMESPACE,
  refKey,
  refOf,
  sameKind,
  SECRET,
  splitApiVersion,
} from '../apiserver/meta/object-ref.ts';
import { type Owner, ownersOf } from '../apiserver/ownership/owner.ts';
import { POD } from '../cluster/admission/kinds.ts';
import { putsValuesBack } from '../forecast/edits.ts';
import { WHOLE_LISTING } from '../release/live/coverage.ts';
import type { LiveSource } from '../release/live/live-source.ts';
import type { ObjectReport } from '../release/report/report.ts';
import { managersOf } from '../tools/choose.ts';
import { deployersOf } from '../tools/flux/secret-sources.ts';
import { annotationOf, labelOf } from '../tools/metadata.ts';
import { mapConcurrently } from '../value/batches.ts';
import { type JsonObject, objectsIn, stringIn } from '../value/json.ts';
import { listed } from '../value/text/wording.ts';
import { isByHand } from './added.ts';
import { compared, type DriftQuery, notListed } from './drift-report.ts';
import { refOfEntry } from './entry-ref.ts';

const BINDING = { group: 'rbac.authorization.k8s.io', kind: 'ClusterRoleBinding' };
/** Only controllers make these, so they are not listed. */
const CONTROLLERS_KINDS = ['Event', 'Lease', 'EndpointSlice', 'ReplicaSet', 'ControllerRevision'];
/** A reader is expected to lack these. */
const OFTEN_WITHHELD = [SECRET, POD];
/** Kubernetes makes it with no manager, so whoever adds to it would seem to have made it. */
const DEFAULT_ACCOUNT = 'ServiceAccount/default';
const RELEASE_MANAGERS = (['flux', 'argocd', 'helm'] as const).flatMap(managersOf);
const LISTINGS_AT_ONCE = 4;
const MOST_NAMED = 5;

/** An entry for each such object, given the entries of all that is deployed. Kinds that were not listed are `unknown`. */
export async function unmanagedObjects(
  deployed: readonly ObjectReport[],
  source: LiveSource,
  query: DriftQuery,
): Promise<ObjectReport[]> {
  const refs = deployed.filter(({ apiVersion, name }) => apiVersion && name !== '*').map(refOfEntry);
  const held = new Set(refs.map(refKey));
  const namespaces = new Set(refs.flatMap((ref) => (sameKind(ref, NAMESPACE) ? ref.name : ref.namespace || [])));
  const kinds = [BINDING, ...(namespaces.size > 0 ? await namespacedKinds(source) : [])];
  const unlisted: string[] = [];

  const found = await mapConcurrently(kinds, LISTINGS_AT_ONCE, async (kind) => {
    const { objects, isWhole } = await listIn(kind === BINDING ? [''] : [...namespaces], kind, source);
    if (!isWhole && !OFTEN_WITHHELD.some((each) => sameKind(each, kind))) unlisted.push(kind.kind);
    return objects.flatMap((live) => {
      const [ref, maker] = [refOf(live), makerOf(live)];
      if (held.has(refKey(ref)) || isHeld(live) || `${ref.kind}/${ref.name}` === DEFAULT_ACCOUNT) return [];
      const isWanted =
        kind === BINDING ? !isKubernetes(live, maker) : maker && isByHand(maker, { ...query, manager: '' });
      const subject = { ref, apiVersion: stringIn(live, 'apiVersion') ?? '' };
      const firstSeen = stringIn(live, 'metadata', 'creationTimestamp');
      const finding = { path: [], type: 'unmanaged', manager: maker?.manager, firstSeen } as const;
      return isWanted ? compared(subject, undefined, [finding], query) : [];
    });
  });
  const reason = `objects that no release holds were not sought among ${listed(unlisted.sort(), MOST_NAMED)}, which cannot be listed in full`;
  const gap = unlisted.length > 0 ? [notListed({ group: '', kind: '*', namespace: '', reason }, query)] : [];
  return [...found.flat(), ...gap];
}

/** One listing serves all namespaces, unless the source has only some of them. */
async function listIn(
  namespaces: readonly string[],
  kind: GroupKind,
  source: LiveSource,
): Promise<{ objects: JsonObject[]; isWhole: boolean }> {
  const areWhole = async (scopes: readonly string[]): Promise<boolean> =>
    (await source.read(scopes.map((namespace) => ({ ...kind, namespace, name: WHOLE_LISTING })))).every(
      ({ state }) => state === 'absent',
    );
  const isOneListing = await areWhole(['']);
  const scopes = isOneListing ? [''] : namespaces;
  const lists = await mapConcurrently(scopes, 1, async (namespace) =>
    (await source.list(kind, namespace ? { namespace } : undefined)).filter((live) =>
      namespace ? refOf(live).namespace === namespace : namespaces.includes(refOf(live).namespace),
    ),
  );
  return { objects: lists.flat(), isWhole: isOneListing || (await areWhole(scopes)) };
}

async function namespacedKinds(source: LiveSource): Promise<GroupKind[]> {
  const served = (await source.server?.())?.apis.flatMap(({ apiVersion, kinds }) =>
    kinds.filter(({ transient }) => !transient).map((each) => ({ ...each, group: splitApiVersion(apiVersion).group })),
  );
  const kinds = (served ?? new Registry(await source.list(CRD)).all())
    .filter(({ kind, namespaced }) => namespaced && !CONTROLLERS_KINDS.includes(kind))
    .map(({ group, kind }) => ({ group, kind }));
  return [...new Map(kinds.map((kind) => [kindKey(kind), kind])).values()];
}

/** Whoever holds the most of an object is taken to have made it. */
function makerOf(live: JsonObject): Owner | undefined {
  const size = ({ fields }: Owner): number => fields.leaves().length - fields.at(['f:status']).leaves().length;
  return ownersOf(live)
    .filter(({ subresource }) => !subresource)
    .sort((a, b) => size(b) - size(a))[0];
}

/** By another object, or by a release that this run does not render. */
function isHeld(live: JsonObject): boolean {
  return (
    objectsIn(live, 'metadata', 'ownerReferences').length > 0 ||
    deployersOf(live).length > 0 ||
    ['meta.helm.sh/release-name', 'argocd.argoproj.io/tracking-id'].some((key) => annotationOf(live, key)) ||
    RELEASE_MANAGERS.includes(makerOf(live)?.manager ?? '')
  );
}

function isKubernetes(binding: JsonObject, maker: Owner | undefined): boolean {
  const labels = ['kubernetes.io/bootstrapping', 'addonmanager.kubernetes.io/mode'];
  return labels.some((key) => labelOf(binding, key)) || putsValuesBack(maker?.manager ?? '');
}
