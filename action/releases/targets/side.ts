import { availableParallelism } from 'node:os';
import { ManifestError, type ParsedDocuments } from '../../../shared/release/manifest/read-manifests.ts';
import type { Rendering } from '../../../shared/release/release.ts';
import { mapConcurrently } from '../../../shared/value/batches.ts';
import { CannotRender } from '../../system/files/cannot-render.ts';
import type { Tree } from '../../system/files/tree.ts';
import type { LiveSources } from '../../cluster/live/sources.ts';
import { type Assignment, assign, type Rules } from './assign.ts';
import { type ClusterChoice, UNNAMED } from './cluster-choice.ts';
import { failedChart } from './failed-chart.ts';
import { readSource } from './read-source.ts';
import type { Source, Sources } from './sources.ts';

/** What base and head have in common. */
export interface TargetContext extends Rules {
  readonly choice: ClusterChoice;
  readonly parsed: ParsedDocuments;
  readonly live?: LiveSources;
  /** A chart is rendered as the revision that is deployed, and not as the next. */
  readonly rendersDeployed?: boolean;
}

/** What one source gives for one cluster. There is no cluster if no rule names one. */
export interface RenderedSource extends Assignment, Rendering {
  readonly cluster: string | undefined;
  /** Why the file, or a part of it, was passed over. */
  readonly skipped?: string;
}

/** The configured sources on one side of a change. */
export class Side {
  readonly tree: Tree;
  readonly sources: Sources;
  readonly #context: TargetContext;

  private constructor(tree: Tree, sources: Sources, context: TargetContext) {
    this.tree = tree;
    this.sources = sources;
    this.#context = context;
  }

  static async of(tree: Tree, files: Iterable<string>, context: TargetContext): Promise<Side> {
    return new Side(tree, await context.scope.sources(tree, files), context);
  }

  /** Those that are not for other clusters only, and the files that an overlay above them leaves out. */
  async assign(): Promise<{ assignments: Assignment[]; leftOut: Source[] }> {
    const assignments: Assignment[] = [];
    const leftOut: Source[] = [];
    for (const source of this.sources.all) {
      const all = await assign(source, this.sources, this.#context);
      if (all.length === 0 && source.type === 'file' && !this.sources.isPartOfAnother(source)) leftOut.push(source);
      assignments.push(...all.filter((assignment) => this.#context.choice.clustersOf(assignment)?.length !== 0));
    }
    return { assignments, leftOut };
  }

  /** A source that cannot be rendered here gets a `failure`. So does a broken one if `isLenient`; otherwise that throws. */
  async render(assignments: readonly Assignment[], isLenient = false): Promise<RenderedSource[]> {
    const rendered = await mapConcurrently(assignments, availableParallelism(), async (assignment) => {
      const clusters = this.#context.choice.clustersOf(assignment) ?? [undefined];
      const results: RenderedSource[] = [];
      for (const cluster of clusters) {
        // Only a chart can see which cluster it goes to.
        const same = assignment.source.type === 'chart' ? undefined : results[0];
        results.push({ ...(same ?? (await this.#render(assignment, cluster, isLenient))), ...assignment, cluster });
      }
      return results;
    });
    return rendered.flat();
  }

  async #render(assignment: Assignment, cluster: string | undefined, isLenient: boolean): Promise<Rendering> {
    const { source, deployment } = assignment;
    const { scope, config, parsed, live, isDeployed } = this.#context;
    // Without a rule there are no settings to render with.
    if (source.type !== 'file' && cluster === undefined) return { manifests: [] };
    const settings = {
      ...deployment,
      remoteSources: config.remoteSources,
      namedAtBase: config.namedAtBase,
      isDeployed: this.#context.rendersDeployed,
      parsed,
      live: live && (() => live.open(cluster === UNNAMED ? undefined : cluster, config.staleAfterSeconds)),
    };
    try {
      return await readSource(this.tree, source, settings, scope.searched.names(source.file));
    } catch (error) {
      if (source.type === 'chart' || (source.type === 'overlay' && source.charts.length > 0))
        return failedChart(error, isLenient);
      // Beside live releases, a file that no target has may be in any language.
      const mayBeBroken = isLenient || (cluster === undefined && isDeployed !== undefined);
      if (!(error instanceof (mayBeBroken ? ManifestError : CannotRender))) throw error;
      return {
        manifests: [],
        failure: { outcome: 'unknown', reason: error.problem, file: error.file, line: error.line },
      };
    }
  }
}
