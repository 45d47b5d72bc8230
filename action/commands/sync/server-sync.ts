import { KNOWN_GROUPS } from '../../../shared/apiserver/kinds/generated-data.ts';
import { CRD, kindKey, refOf, splitApiVersion } from '../../../shared/apiserver/meta/object-ref.ts';
import type { ServerInfo } from '../../../shared/apiserver/schema/server.ts';
import { assumedServer, isMereDefault } from '../../../shared/release/live/assumed-server.ts';
import { batches } from '../../../shared/value/batches.ts';
import { groupedBy } from '../../../shared/value/grouping.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { getIn, objectIn, objectsIn, stringIn } from '../../../shared/value/json.ts';
import type { Mirror } from '../../cluster/client/mirror.ts';
import { type KubeServer, tolerating } from '../../cluster/kube/kube-api.ts';
import { readStructures } from '../../cluster/kube/server-info.ts';
import type { LargeDump } from '../../cluster/live/dump.ts';

const STRUCTURES_AT_ONCE = 30;
const SAMPLE_OF_EACH_KIND = 20;

/** Keeps a mirror's record of its API server current, through upgrades and changes to aggregated APIs. */
export class ServerSync {
  #recorded: string | undefined;

  constructor(
    private readonly api: KubeServer,
    private readonly mirror: Mirror,
  ) {}

  /** OpenAPI is read only for the API versions whose hash has changed. */
  async record(discovered: ServerInfo): Promise<void> {
    const { api, mirror } = this;
    const hashes = await openApiHashes(api);
    const signature = stringifyJson([discovered, [...hashes]]);
    if (signature === this.#recorded) return;
    const server = await withoutCustomKinds(api, discovered, hashes);
    let wanted = await mirror.recordServer(server);
    for (const apiVersions of batches(wanted, STRUCTURES_AT_ONCE))
      wanted = await mirror.recordServer(server, await readStructures(api, apiVersions));
    if (wanted.length === 0) this.#recorded = signature;
  }
}

/** Tells the mirror the version that was given with a dump, or that some of its objects of each kind show. */
export async function recordAssumedServer({ snapshot, source }: LargeDump, mirror: Mirror): Promise<void> {
  const kinds = groupedBy([...snapshot.objects()], (outline) => kindKey(refOf(outline)));
  const sample = [...kinds].flatMap(([key, outlines]) =>
    key === kindKey(CRD) ? outlines : outlines.slice(0, SAMPLE_OF_EACH_KIND).map((outline) => source.whole(outline)),
  );
  const server = assumedServer(sample, snapshot.version);
  if (!isMereDefault(server)) await mirror.recordServer(server);
}

/** A mirror takes custom kinds from its CRDs, which a watch keeps current. */
async function withoutCustomKinds(
  api: KubeServer,
  server: ServerInfo,
  hashes: ReadonlyMap<string, string>,
): Promise<ServerInfo> {
  const services = await tolerating(api.get('/apis/apiregistration.k8s.io/v1/apiservices'), 403, 404);
  const custom = new Set(
    objectsIn(services, 'items')
      // The server's own APIs have `onstart` here, and an aggregated one has nothing.
      .filter((service) => getIn(service, 'metadata', 'labels', 'kube-aggregator.kubernetes.io/automanaged') === 'true')
      .map((service) => `${stringIn(service, 'spec', 'group')}/${stringIn(service, 'spec', 'version')}`),
  );
  const apis = server.apis
    .filter(({ apiVersion }) => !custom.has(apiVersion))
    .map((served) => {
      const isSurelyNotCustom = services !== undefined || KNOWN_GROUPS.has(splitApiVersion(served.apiVersion).group);
      const needsStructure = isSurelyNotCustom && served.kinds.some(({ transient }) => !transient);
      return needsStructure ? { ...served, openApiHash: hashes.get(served.apiVersion) } : served;
    });
  return { ...server, apis };
}

/** By API version. The index gives each document an address that changes with its content. */
async function openApiHashes(api: KubeServer): Promise<Map<string, string>> {
  const paths = Object.entries(objectIn(await tolerating(api.get('/openapi/v3'), 403, 404), 'paths') ?? {});
  return new Map(
    paths.flatMap(([path, entry]) => {
      const hash = /[?&]hash=(\w{1,128})/.exec(stringIn(entry, 'serverRelativeURL') ?? '')?.[1];
      return hash ? [[path.replace(/^apis?\//, ''), hash] as const] : [];
    }),
  );
}
