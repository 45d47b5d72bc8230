import { refOf } from '../apiserver/meta/object-ref.ts';
import type { Registry } from '../apiserver/api/registry.ts';
import { FieldSet } from '../apiserver/fields/field-set.ts';
import type { ObjectReport } from '../release/report/report.ts';
import { type JsonObject, stringIn } from '../value/json.ts';
import { addedFields } from './added.ts';
import { compared, type DriftQuery, notCompared } from './drift-report.ts';
import { brokenStampDrift, checkStamp, stampers } from './stamp.ts';

/** One object against the stamp that `fieldgate apply` left on it. Undefined if it has none, or another manager's. */
export function stampReport(live: JsonObject, registry: Registry, query: DriftQuery): ObjectReport | undefined {
  const stamper = stampers(live).find(({ manager }) => manager === (query.fieldManager ?? manager));
  if (!stamper) return undefined;
  const { manager } = stamper;
  const subject = { ref: refOf(live), apiVersion: stringIn(live, 'apiVersion') ?? '' };
  const state = checkStamp(live, manager);
  if (state === 'other-version') {
    const reason = `it was applied as ${stamper.apiVersion}, so its stamp cannot be checked as ${subject.apiVersion}`;
    return notCompared(subject, { state: 'unknown', reason }, query);
  }
  const type = registry.byKind(subject.apiVersion, subject.ref.kind);
  const additions = addedFields(live, FieldSet.EMPTY, type, { ...query, manager });
  return compared(subject, manager, state === 'broken' ? brokenStampDrift(additions) : additions, query);
}
