import { LAST_APPLIED, refOf, SECRET } from '../../../shared/apiserver/meta/object-ref.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import { APPLICATION, type ClusterAddress, IN_CLUSTER } from '../../../shared/tools/argocd/application.ts';
import type { RegisteredCluster } from '../../../shared/tools/argocd/cluster-generator.ts';
import { textEntriesIn } from '../../../shared/tools/argocd/fields.ts';
import type { Installation } from '../../../shared/tools/argocd/installation.ts';
import { type JsonObject, objectIn, stringIn, withIn } from '../../../shared/value/json.ts';
import { base64ToText, textToBase64 } from '../../../shared/value/text/base64.ts';
import { Refusal } from '../../cluster/client/connection.ts';
import type { ControllerContext } from '../controller.ts';

const SECRET_TYPE = 'argocd.argoproj.io/secret-type';
const DIGEST = /^digest:[\da-f]{64}$/;

/** What an installation's Secrets say, less their credentials. */
export interface Registry {
  readonly clusters: readonly RegisteredCluster[];
  /** Whether a repository or a cluster may belong to one project, which then needs no rule for it. */
  readonly hasProjectScoped: boolean;
}

/** Where an Application deploys. */
export interface Destination {
  readonly address: ClusterAddress;
  /** Fieldgate's name for it. */
  readonly cluster: string;
}

export async function destinationOf(
  written: ClusterAddress,
  installation: Installation,
  context: ControllerContext,
): Promise<Destination> {
  const { config, clusters } = context;
  const resolve = (address: ClusterAddress): Destination | undefined => {
    const { name = '', server = '' } = address;
    const isHome = server === IN_CLUSTER.server || name === IN_CLUSTER.name;
    const mapped = config.destinations.get(name) ?? config.destinations.get(server);
    const cluster = mapped ?? (isHome ? context.cluster : name && clusters.includes(name) ? name : undefined);
    // The cluster in which Argo CD runs may have been registered under another name.
    const known = isHome ? { ...address, server: address.server ?? IN_CLUSTER.server } : address;
    return cluster === undefined ? undefined : { address: known, cluster };
  };
  const direct = resolve(written);
  if (direct) return direct;
  const registered = (await liveRegistry(installation, context))?.clusters.find(({ name, server }) =>
    written.name ? name === written.name : server === written.server,
  );
  const address = { name: registered?.name ?? written.name, server: registered?.server ?? written.server };
  return resolve(address) ?? { address, cluster: address.name ?? address.server ?? 'no cluster' };
}

/** Undefined if the live data lacks the installation's Secrets. */
export function liveRegistry(installation: Installation, context: ControllerContext): Promise<Registry | undefined> {
  const key = `argocd registry ${context.cluster} ${installation.namespace}`;
  return context.once(key, () => readRegistry(installation, context));
}

/** The clusters as this side of the change leaves them, since their Secrets may be in git. */
export async function registeredClusters(
  installation: Installation,
  context: ControllerContext,
): Promise<RegisteredCluster[] | undefined> {
  const live = await liveRegistry(installation, context);
  const secrets = live && ofType(['cluster'], await context.list(SECRET), installation);
  return secrets?.map((secret) => {
    const known = live?.clusters.find((each) => each.secret === refOf(secret).name);
    return clusterOf(secret, (key) => known?.[key]);
  });
}

async function readRegistry(installation: Installation, context: ControllerContext): Promise<Registry | undefined> {
  const source = await context.open(context.cluster);
  // A listing that is refused or left out looks empty, so a Secret that every installation has must be in it.
  const witness = { ...SECRET, namespace: installation.namespace, name: 'argocd-secret' };
  const state = (await source.read([witness]))[0]?.state;
  if (state !== 'present' && state !== 'absent') return undefined;
  const secrets = await source.list(SECRET);
  if (state === 'present' && !secrets.some((secret) => refOf(secret).name === witness.name)) return undefined;

  const registered = ofType(['cluster'], secrets, installation);
  const guesses = source.digestSecrets && registered.length > 0 ? await publicValues(source, context) : [];
  const clusters = registered.map(async (secret) => {
    const plain = await byDigest(secret, guesses, source);
    return clusterOf(secret, (_, digest) => plain.get(digest));
  });
  const scoped = ofType(['cluster', 'repository'], secrets, installation).some((each) =>
    stringIn(each, 'data', 'project'),
  );
  return { clusters: await Promise.all(clusters), hasProjectScoped: scoped };
}

function ofType(types: readonly string[], secrets: readonly JsonObject[], { namespace }: Installation): JsonObject[] {
  return secrets.filter(
    (secret) =>
      refOf(secret).namespace === namespace &&
      types.includes(stringIn(secret, 'metadata', 'labels', SECRET_TYPE) ?? ''),
  );
}

type Key = 'name' | 'server' | 'project';

function clusterOf(secret: JsonObject, undigest: (key: Key, digest: string) => string | undefined): RegisteredCluster {
  const [name, server, project] = (['name', 'server', 'project'] as const).map((key) => {
    const stored = stringIn(secret, 'data', key) ?? '';
    const text = stringIn(secret, 'stringData', key) ?? base64ToText(stored) ?? '';
    return DIGEST.test(text) ? undigest(key, stored) : text;
  });
  // kubectl's copy of the manifest holds the credentials.
  const annotations = withIn(objectIn(secret, 'metadata', 'annotations') ?? {}, [LAST_APPLIED], undefined);
  const labels = objectIn(secret, 'metadata', 'labels') ?? {};
  return { secret: refOf(secret).name, name, server, project, labels, annotations };
}

/** The names, servers and projects that stand in the open elsewhere. */
async function publicValues(source: LiveSource, { clusters, config }: ControllerContext): Promise<string[]> {
  const specs = (await source.list(APPLICATION)).flatMap((application) =>
    [['destination', 'name'], ['destination', 'server'], ['project']].map((keys) =>
      stringIn(application, 'spec', ...keys),
    ),
  );
  const all = [IN_CLUSTER.name, IN_CLUSTER.server, ...clusters, ...config.destinations.keys(), ...specs];
  return [...new Set(all)].flatMap((value) => value || []);
}

/** A mirror holds a Secret's values only as digests. The Worker digests known texts alike, which tells them again. */
async function byDigest(
  secret: JsonObject,
  known: readonly string[],
  source: LiveSource,
): Promise<Map<string, string>> {
  const { namespace, name } = refOf(secret);
  const texts = [...known, name, ...textEntriesIn(secret, 'metadata', 'labels').map(([, value]) => value)];
  const data = Object.fromEntries(texts.map((text, index) => [index, textToBase64(text)]));
  try {
    const [digested] =
      (await source.digestSecrets?.([{ apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name }, data }])) ?? [];
    return new Map(textEntriesIn(digested, 'data').map(([index, digest]) => [digest, texts[Number(index)] ?? '']));
  } catch (error) {
    if (error instanceof Refusal && error.status.code === 403) return new Map();
    throw error;
  }
}
