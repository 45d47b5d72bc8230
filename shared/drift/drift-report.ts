import type { Listing } from '../release/live/coverage.ts';
import type { DataAge, Lookup } from '../release/live/live-source.ts';
import { isCeded } from '../release/ceding.ts';
import { objectReport, type Subject } from '../forecast/findings/object-report.ts';
import type { CedeRule, DeployerName, IgnoreRule } from '../release/options.ts';
import {
  bareEntry,
  buildReport,
  type Drift,
  type Located,
  type ObjectReport,
  type Report,
} from '../release/report/report.ts';
import { isNobodysEdit } from './nobodys-edit.ts';

export interface DriftQuery {
  readonly cluster?: string;
  readonly now: string;
  /** Left out, each object is held against the deployer that wrote it. */
  readonly fieldManager?: string;
  /** Narrows that choice to one deployer's managers. */
  readonly deployer?: DeployerName;
  /** Holds an object that no known deployer wrote against its first other manager that is not a person's tool. */
  readonly anyManager?: boolean;
  readonly cede?: readonly CedeRule[];
  readonly ignore?: readonly IgnoreRule[];
  /** Patterns over the managers of people's tools, whose additions are reported. */
  readonly humanManagers?: readonly string[];
}

/** An object that was compared. Its outcome is what it would take to put it back. */
export function compared(
  subject: Subject,
  manager: string | undefined,
  findings: readonly Located<Drift>[],
  query: DriftQuery,
): ObjectReport {
  const drift = findings.filter(
    (finding) => !isNobodysEdit(finding) && !isCeded(query.cede ?? [], subject.ref, finding.path),
  );
  const report = objectReport(subject, { outcome: 'unchanged', drift }, query);
  const [first] = report.drift;
  const outcome =
    !first || first.type === 'unmanaged'
      ? 'unchanged'
      : first.type === 'deleted' && !first.remade
        ? 'create'
        : 'update';
  return { ...report, outcome, fieldManager: manager };
}

export function notCompared(
  subject: Subject,
  { state, reason }: Pick<Extract<Lookup, { reason: string }>, 'state' | 'reason'>,
  query: DriftQuery,
): ObjectReport {
  return objectReport(subject, { outcome: state, reason }, query);
}

/** Stands for the objects of a kind that could not be listed. */
export function notListed(
  { group, kind, namespace, reason }: Omit<Listing, 'state' | 'at'>,
  query: DriftQuery,
  state: 'unknown' | 'skipped' = 'unknown',
): ObjectReport {
  const subject = { ref: { group, kind, namespace, name: '*' }, apiVersion: group ? `${group}/*` : 'v1' };
  return notCompared(subject, { state, reason: reason ?? 'listing them is forbidden' }, query);
}

/** A report in which no object could be compared is not clean, so it gains an `unknown` entry that says `whyNone`. */
export function driftReport(objects: ObjectReport[], age: DataAge, whyNone: string): Report {
  if (objects.some(({ outcome }) => outcome !== 'skipped')) return buildReport({ objects, sources: [age] });
  const reason = `nothing to compare against: ${whyNone}`;
  const nothing = bareEntry({
    cluster: age.cluster,
    apiVersion: '*',
    kind: '*',
    name: '*',
    outcome: 'unknown',
    reason,
  });
  return buildReport({ objects: [...objects, nothing], sources: [age] });
}
