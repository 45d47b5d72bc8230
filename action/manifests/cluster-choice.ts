import { CannotRun } from '../cannot-run.ts';
import type { Config } from '../config/config.ts';
import type { Assignment } from './assign.ts';
import type { InputOptions } from './input.ts';

/** A file or a kubeconfig is one cluster, which needs no name. */
export const UNNAMED = '';

/** Which of the configuration's clusters a run is about. */
export class ClusterChoice {
  readonly #chosen: string | undefined;
  readonly #hasServer: boolean;
  readonly #configured: ReadonlySet<string>;

  constructor(config: Config, { cluster, server, paths }: InputOptions) {
    this.#chosen = cluster;
    this.#hasServer = server !== undefined;
    const deployments = [config.defaults, ...config.targets];
    this.#configured = new Set(deployments.flatMap(({ clusters }) => clusters ?? []));

    // A misspelt name would leave out every manifest, and so pass every change.
    const takesAny =
      !config.defaults.clusters && (paths.length > 0 || config.targets.some(({ clusters }) => !clusters));
    if (cluster !== undefined && this.#configured.size > 0 && !this.#configured.has(cluster) && !takesAny) {
      throw new CannotRun(`the configuration has no cluster "${cluster}", only ${[...this.#configured].join(', ')}`);
    }
  }

  /** Empty if it goes only to other clusters. Undefined if nothing says where it goes. */
  clustersOf({ clusters }: Pick<Assignment, 'clusters'>): readonly string[] | undefined {
    if (clusters === 'none') return undefined;
    if (clusters !== 'any') return clusters.filter((cluster) => cluster === (this.#chosen ?? cluster));
    if (this.#chosen !== undefined || !this.#hasServer) return [this.#chosen ?? UNNAMED];
    return undefined;
  }

  /** Call with the clusters that got manifests. Gives the name under which those of UNNAMED are checked. */
  settle(clusters: ReadonlySet<string>, hasUnmapped: boolean): string {
    if (hasUnmapped && this.#hasServer && this.#chosen === undefined && this.#configured.size === 0) {
      throw new CannotRun('a server needs the name of a cluster: give --cluster, or list clusters in .fieldgate.yaml');
    }
    const named = [...clusters].filter((cluster) => cluster !== UNNAMED);
    if (named.length > 1 && !this.#hasServer) {
      throw new CannotRun(`the manifests go to the clusters ${named.join(', ')}: say with --cluster which one is read`);
    }
    return named[0] ?? UNNAMED;
  }
}
