import { fieldPath } from '../apiserver/fields/path.ts';
import type { Gate } from '../release/report/gate.ts';
import { buildReport, type Change, type ObjectReport, type Outline, type Report } from '../release/report/report.ts';
import { verdictOf } from '../release/report/verdict.ts';
import { MASK } from '../release/secret/mask.ts';
import { groupedBy } from '../value/grouping.ts';
import { stringifyJson } from '../value/json-text.ts';
import { equal } from '../value/json.ts';

/** Kustomize's hash: ten hexadecimal digits, five of which it replaces so that no word comes of them. */
const HASH = /-[2456789bcdfghkmt]{10}$/;
const [METADATA = '', NAME = ''] = fieldPath('metadata', 'name');

/**
 * The report as a reviewer sees it: a generated ConfigMap or Secret that gets a new hash is one update, and not a
 * creation and a deletion. The deletion keeps its entry where it blocks, or where there is more to say of it.
 */
export function withReplacementsJoined(report: Report, gate: Gate): Report {
  const { blocks } = verdictOf(report, gate);
  const generated = report.objects.filter(
    ({ apiVersion, kind, name, outcome }) =>
      apiVersion === 'v1' && /^(ConfigMap|Secret)$/.test(kind) && /^(create|delete)$/.test(outcome) && HASH.test(name),
  );
  const families = groupedBy(generated, ({ cluster, release, kind, namespace, name }) =>
    stringifyJson([cluster ?? '', release ?? '', kind, namespace ?? '', name.replace(HASH, '')]),
  );
  const shown = new Map<ObjectReport, ObjectReport[]>();
  for (const family of families.values()) {
    const [old, next] = ['delete', 'create'].map((wanted) => family.find(({ outcome }) => outcome === wanted));
    if (family.length !== 2 || !old?.outline || !next?.outline) continue;
    shown.set(next, [replacement(old, next)]);
    if (!blocks({ failure: 'delete' }) && old.warnings.length + old.drift.length + old.overwrites.length === 0)
      shown.set(old, []);
  }
  if (shown.size === 0) return report;
  return buildReport({ ...report, objects: report.objects.flatMap((object) => shown.get(object) ?? object) });
}

function replacement(old: ObjectReport, next: ObjectReport): ObjectReport {
  const changes: Change[] = [{ path: '.metadata.name', type: 'change', from: old.name, to: next.name }];
  const join = (before: Outline[string] | undefined, after: Outline[string] | undefined): Outline[string] => {
    const [was, is] = [before, after].map((node) => (typeof node === 'object' ? node : undefined));
    if (was || is) {
      const steps = new Set([...Object.keys(is ?? {}), ...Object.keys(was ?? {})]);
      return Object.fromEntries([...steps].map((step) => [step, join(was?.[step], is?.[step])]));
    }
    const [removal, addition] = [old.changes[before as number], next.changes[after as number]];
    const [from, to] = [removal?.from, addition?.to];
    // Two hidden values cannot be told to be the same. An empty branch shows nothing.
    if (equal(from, to) && from !== MASK) return {};
    const type = from === undefined ? 'add' : to === undefined ? 'remove' : 'change';
    return changes.push({ path: (addition ?? removal)?.path ?? '', type, from, to }) - 1;
  };
  const { [METADATA]: metadata, ...rest } = join(old.outline, next.outline) as Outline;
  const outline = { [METADATA]: { [NAME]: 0, ...(metadata as Outline | undefined) }, ...rest };
  return { ...next, outcome: 'update', changes, outline };
}
