/** A Flux repository, deployed to a real API server by Flux's command line and Helm. */
import { afterAll, beforeAll } from 'vitest';
import { withLiveSources } from '../../../action/cluster/live/sources.ts';
import { checkAgainst } from '../../../action/commands/check.ts';
import type { LiveSource } from '../../../shared/release/live/live-source.ts';
import type { Report } from '../../../shared/release/report/report.ts';
import { filesOf, gitRepository, kustomization, URL } from '../../support/flux.ts';
import { useRenderers } from '../../support/renderers.ts';
import { Repository } from '../../support/repository.ts';
import { FluxCluster } from './cluster.ts';
import { Controllers, type Givens } from './controllers.ts';

let cluster: FluxCluster;

/** Starts the API server that the fleets of one test file take turns on. */
export function useFleets() {
  useRenderers();
  beforeAll(async () => void (cluster = await FluxCluster.start()));
  afterAll(() => cluster?.kube.stop());
}

/** The Kustomization `cluster` deploys the folder of that name. */
export class Fleet {
  readonly repository: Repository;
  readonly cluster = cluster;
  readonly #live: any[];

  /** `live` is what was put into the cluster by hand. */
  constructor(files: Record<string, any>, live: any[] = []) {
    this.repository = new Repository(filesOf(files));
    this.#live = [gitRepository(), kustomization('cluster'), ...live];
  }

  /** Deploys `main`, in place of the last fleet. */
  async deploy(givens: Givens = {}) {
    await cluster.clear();
    for (const object of this.#live) await cluster.apply(object, 'flux');
    await new Controllers(cluster, this.repository, givens).reconcile();
    return this;
  }

  /** The report on a pull request with these files. It leaves `main` as it was. `through` can hide parts of the cluster. */
  async check(files: Record<string, any>, through = (source: LiveSource) => source): Promise<Report> {
    this.repository.write(filesOf(files));
    const report = await this.#report({ base: 'main', changedOnly: true }, through);
    this.repository.git('add', '--all');
    this.repository.git('reset', '--quiet', '--hard');
    return report;
  }

  /** The report on all that the repository deploys, with no base. */
  checkAll(): Promise<Report> {
    return this.#report({}, (source) => source);
  }

  async #report(change: object, through: (source: LiveSource) => LiveSource) {
    const { folder: cwd } = this.repository;
    const options = { cwd, paths: [], repository: URL, kubeconfig: cluster.kube.kubeconfig, ...change };
    const { report } = await withLiveSources(options, (live) =>
      checkAgainst({ ...live, open: (name) => live.open(name).then(through) }, options),
    );
    return report;
  }
}

/** Each entry that is not `unchanged`, with the values that an update brings. Flux's own objects are left out unless they fail. */
export const effectsOf = ({ objects }: Report) =>
  objects
    .filter(
      ({ outcome, apiVersion }) =>
        outcome !== 'unchanged' && !(apiVersion.includes('fluxcd.io') && outcome !== 'invalid'),
    )
    .map(({ outcome, kind, name, changes }) =>
      [outcome, kind, name, ...(outcome === 'update' ? changes.map(({ to }) => JSON.stringify(to)) : [])]
        .join(' ')
        .trim(),
    );

/** Every entry, with the paths at which it differs from the cluster. */
export const outcomesOf = ({ objects }: Report) =>
  objects
    .map(({ outcome, kind, name, changes, drift }) =>
      [outcome, kind, name, ...[...changes, ...drift].map(({ path }) => path)].join(' '),
    )
    .sort();
