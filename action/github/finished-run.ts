import type { HotFixPatch } from '../../shared/print/markdown-patch.ts';
import type { Gate } from '../../shared/release/report/gate.ts';
import type { Report } from '../../shared/release/report/report.ts';
import type { QueueEntry } from './comparison.ts';
import type { Commits } from './file-links.ts';
import type { CheckScope } from './scope.ts';

export interface FinishedRun extends Gate {
  readonly report: Report;
  readonly notes: readonly string[];
  /** Why some comments accept nothing. */
  readonly refusals?: readonly string[];
  readonly commits: Commits;
  /** Of a check that finds lost hot-fixes. */
  readonly patch?: HotFixPatch;
  /** Of a check. */
  readonly scope?: CheckScope;
  /** Of a merge group: its pull requests, from the first in the queue. */
  readonly queue?: readonly QueueEntry[];
  /** Whether a pull request's author may accept its findings. */
  readonly selfAccept?: boolean;
  /** The report leaves out releases that only a command renders, since this run may start none. */
  readonly isPartial?: boolean;
  /** A webhook stayed silent or a release was not rendered, where an earlier run may have found something. */
  readonly hasBlindSpot?: boolean;
}
