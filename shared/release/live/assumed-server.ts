import { BuiltInKinds, NEWEST, OLDEST } from '../../apiserver/kinds/built-in.ts';
import { KNOWN_GROUPS } from '../../apiserver/kinds/generated-data.ts';
import { customKindOf } from '../../apiserver/custom/definition.ts';
import { CRD, kindKey, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import {
  type DiscoveredKind,
  minorOf,
  parseServerVersion,
  type ServedApi,
  type ServerInfo,
  type ServerVersion,
  versionOfMinor,
} from '../../apiserver/schema/server.ts';
import { getIn, type JsonObject, stringIn } from '../../value/json.ts';

interface Guess {
  readonly version: ServerVersion;
  readonly assumed: string;
}

const NO_EVIDENCE = 'nothing in the dump shows its version';

/** The server that a dump is taken to come from: of the version that is given, or else of one that fits the objects. */
export function assumedServer(objects: readonly JsonObject[], given: ServerVersion | undefined): ServerInfo {
  const { version, assumed } = given
    ? { version: given, assumed: 'it was given with the dump' }
    : guessVersion(objects);
  const kinds = new BuiltInKinds({ version });
  const own = [...KNOWN_GROUPS.keys()].flatMap((group) => kinds.apisOf(group));
  return { version, assumed, apis: withHeldKinds(own, objects) };
}

export function isMereDefault({ assumed }: ServerInfo): boolean {
  return assumed === NO_EVIDENCE;
}

function guessVersion(objects: readonly JsonObject[]): Guess {
  const kubelet = newestKubelet(objects);
  const kubeletMinor = (kubelet && minorOf(kubelet)) ?? 0;
  const byKubelet = kubelet && { version: kubelet, assumed: 'the newest Node in the dump runs it' };
  if (byKubelet && kubeletMinor >= NEWEST) return byKubelet;
  // A server is as new as its Nodes, and seldom newer by much. Without Nodes, the newest version that fits is likeliest.
  const known = Array.from({ length: NEWEST - OLDEST + 1 }, (_, index) => OLDEST + index);
  const candidates = kubelet ? known.filter((minor) => minor >= kubeletMinor) : known.toReversed();
  const own = objects.filter((object) => KNOWN_GROUPS.has(refOf(object).group));
  const minor = candidates.find((each) => fits(own, each));
  if (byKubelet && minor === Math.max(kubeletMinor, OLDEST)) return byKubelet;
  if (minor === NEWEST && !kubelet) return { version: versionOfMinor(NEWEST), assumed: NO_EVIDENCE };
  if (minor !== undefined) return { version: versionOfMinor(minor), assumed: 'the objects in the dump fit it' };
  const hasNewer = !fits(own, NEWEST, true);
  return hasNewer
    ? { version: versionOfMinor(NEWEST + 1), assumed: `the dump has a field or a kind that 1.${NEWEST} lacks` }
    : { version: versionOfMinor(NEWEST), assumed: NO_EVIDENCE };
}

function newestKubelet(objects: readonly JsonObject[]): ServerVersion | undefined {
  const nodes = objects.filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Node');
  const versions = nodes.flatMap(
    (node) => parseServerVersion(stringIn(node, 'status', 'nodeInfo', 'kubeletVersion') ?? '') ?? [],
  );
  return versions.sort((a, b) => (minorOf(b) ?? 0) - (minorOf(a) ?? 0))[0];
}

/** Whether a server of that version could have printed these objects. */
function fits(objects: readonly JsonObject[], minor: number, fieldsAlone = false): boolean {
  const kinds = new BuiltInKinds({ version: versionOfMinor(minor) });
  return objects.every((object) => {
    const { group, kind } = refOf(object);
    const type = kinds.typesOf(group).find((each) => each.kind === kind && each.apiVersion === object.apiVersion);
    // Any version can have alpha and beta APIs switched on.
    if (!type) return /alpha|beta/.test(stringIn(object, 'apiVersion') ?? '') || kind === 'ComponentStatus';
    // Up to 1.33, a template shows that it has no time of creation.
    const showsNoTime = getIn(object, 'spec', 'template', 'metadata', 'creationTimestamp') === null;
    return (fieldsAlone || !showsNoTime || minor <= 33) && type.builtIn?.holding(object) === type;
  });
}

/** A kind is served if the dump holds an object of it. Those that its CRDs define are left to them. */
function withHeldKinds(apis: readonly ServedApi[], objects: readonly JsonObject[]): ServedApi[] {
  const served = new Map(
    apis.map(({ apiVersion, kinds }) => [apiVersion, new Map(kinds.map((each) => [each.kind, each]))]),
  );
  const custom = new Set(
    objects.filter((object) => sameKind(refOf(object), CRD)).map((each) => kindKey(customKindOf(each))),
  );
  for (const object of objects) {
    const [ref, apiVersion] = [refOf(object), stringIn(object, 'apiVersion') ?? ''];
    const kinds = served.get(apiVersion) ?? new Map<string, DiscoveredKind>();
    if (kinds.has(ref.kind) || custom.has(kindKey(ref))) continue;
    served.set(apiVersion, kinds.set(ref.kind, { kind: ref.kind, plural: '', namespaced: ref.namespace !== '' }));
  }
  return [...served].map(([apiVersion, kinds]) => ({ apiVersion, kinds: [...kinds.values()] }));
}
