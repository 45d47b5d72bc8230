import { DOCUMENTS } from '../../shared/apiserver/meta/document-kinds.ts';
import { timestamp } from '../../shared/apiserver/meta/write-request.ts';
import { CHECK_FAILS_ON, type Failure } from '../../shared/release/report/gate.ts';
import { withObjectUrls } from '../../shared/release/report/object-url.ts';
import { buildReport, type Report } from '../../shared/release/report/report.ts';
import { mapConcurrently } from '../../shared/value/batches.ts';
import type { Selection } from '../config/selection.ts';
import { discover } from '../releases/discover.ts';
import { type LiveSources, type SourceOptions, withLiveSources } from '../cluster/live/sources.ts';
import type { LiveSource } from '../../shared/release/live/live-source.ts';

export interface CheckOptions extends Selection, SourceOptions {
  /** Replaces the configuration's. */
  readonly failOn?: readonly Failure[];
}

export interface CheckResult {
  readonly report: Report;
  readonly failOn: readonly Failure[];
  /** Whether a pull request's author may accept its findings. */
  readonly selfAccept?: boolean;
}

const CLUSTERS_AT_ONCE = 4;

/** Checks against the live source that the options name. */
export function check(options: CheckOptions): Promise<CheckResult> {
  return withLiveSources(options, (live) => checkAgainst(live, options));
}

/** Discovers and renders the releases, rehearses them on each of their clusters, and reports what they would do. */
export async function checkAgainst(live: LiveSources, options: CheckOptions): Promise<CheckResult> {
  const { config, clusters, rest } = await discover(options, live);
  const now = timestamp(Date.now());
  const changedOnly = options.changedOnly && options.base !== undefined;
  const reports = await mapConcurrently(clusters, CLUSTERS_AT_ONCE, async (releases) => {
    const { plan } = await import('../../shared/plan.ts');
    const planOn = (source: LiveSource): Promise<Report> => plan({ ...releases, now, changedOnly }, source);
    return releases.cluster === DOCUMENTS
      ? (await import('./documents/document-source.ts')).withDocuments(options, planOn)
      : planOn(await live.open(releases.cluster, config.staleAfterSeconds));
  });
  const report = buildReport(...reports, rest);
  return {
    report: options.server ? withObjectUrls(report, options.server) : report,
    failOn: options.failOn ?? config.failOn ?? CHECK_FAILS_ON,
    selfAccept: config.selfAccept,
  };
}
