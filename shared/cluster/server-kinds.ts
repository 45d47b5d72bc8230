import { BuiltInKinds, OLDEST } from '../apiserver/kinds/built-in.ts';
import { noLongerServed } from '../apiserver/kinds/removed.ts';
import { KNOWN_GROUPS } from '../apiserver/kinds/generated-data.ts';
import type { DataAge, LiveSource } from '../release/live/live-source.ts';
import { type GroupKind, kindKey, splitApiVersion } from '../apiserver/meta/object-ref.ts';
import type { Obstacle, Unchecked } from '../release/report/report.ts';
import type { DiscoveredKind, ServerInfo } from '../apiserver/schema/server.ts';

/** What a cluster's API server says of its version and its kinds, CRDs aside. */
export class ServerKinds {
  readonly builtIn: BuiltInKinds;
  readonly #server: ServerInfo | undefined;

  private constructor(server: ServerInfo | undefined, builtIn: BuiltInKinds) {
    this.#server = server;
    this.builtIn = builtIn;
  }

  /** Reads OpenAPI only for the API versions that serve one of these kinds, none of which may have a CRD. */
  static async load(
    source: LiveSource,
    server: ServerInfo | undefined,
    kinds: readonly GroupKind[],
  ): Promise<ServerKinds> {
    const wanted = new Set(kinds.map(kindKey));
    const apiVersions = (server?.apis ?? []).flatMap(({ apiVersion, kinds: served }) => {
      const { group } = splitApiVersion(apiVersion);
      return served.some(({ kind }) => wanted.has(kindKey({ group, kind }))) ? apiVersion : [];
    });
    const structures = apiVersions.length > 0 ? await source.structures?.(apiVersions) : undefined;
    return new ServerKinds(server, new BuiltInKinds(server && { ...server, structures }));
  }

  /** The kind as discovery lists it, in any version. */
  discovered({ group, kind }: GroupKind): DiscoveredKind | undefined {
    return this.builtIn
      .apisOf(group)
      .flatMap(({ kinds }) => kinds)
      .find((each) => each.kind === kind);
  }

  /** Why a kind without a CRD has no type in this API version, if the server's version or discovery tells. */
  whyNot(apiVersion: string, { group, kind }: GroupKind): Obstacle | undefined {
    const { minor, isNewer } = this.builtIn;
    const api = this.builtIn.apisOf(group).find((each) => each.apiVersion === apiVersion);
    if (api?.unreadable) return { outcome: 'unknown', reason: api.unreadable };
    if (api?.kinds.some((each) => each.kind === kind))
      return {
        outcome: 'unknown',
        reason: `there is no schema for it, although the cluster serves ${kind} in ${apiVersion}`,
      };
    const removal = noLongerServed(apiVersion, kind, minor);
    if (removal) {
      const instead = removal.replacement ? `; use ${removal.replacement}` : '';
      return {
        outcome: 'invalid',
        reason: `${kind} is not served in ${apiVersion} since Kubernetes ${removal.removedIn}${instead}`,
      };
    }
    if (isNewer && this.#server?.assumed && KNOWN_GROUPS.has(group))
      return {
        outcome: 'unknown',
        reason: `whether Kubernetes 1.${minor} serves ${kind} in ${apiVersion} is not known`,
      };
    return undefined;
  }

  /** A source's age, with the version that the forecast is for. */
  withVersion(age: DataAge): DataAge {
    if (age.source === 'standalone') return age;
    const untold =
      age.source === 'mirror' ? 'no sync has recorded the version' : 'the source does not tell its version';
    const assumed = this.#server ? this.#server.assumed : untold;
    return { ...age, kubernetes: `1.${this.builtIn.minor}`, ...(assumed && { assumed }) };
  }

  get unchecked(): Unchecked[] {
    const { minor } = this.builtIn;
    const message = `The cluster runs Kubernetes 1.${minor}, and was judged by the defaults, gates and rules of 1.${OLDEST}.`;
    return minor < OLDEST ? [{ code: 'kubernetes-version', message }] : [];
  }
}
