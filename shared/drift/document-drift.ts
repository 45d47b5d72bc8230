import type { Declared } from '../documents/declared.ts';
import { departures } from '../documents/departures.ts';
import type { Lookup } from '../release/live/live-source.ts';
import { fieldsOf } from '../apiserver/merge/fields-of.ts';
import type { ObjectReport } from '../release/report/report.ts';
import { SCHEMALESS } from '../apiserver/schema/schema.ts';
import { addedFields } from './added.ts';
import { compared, type DriftQuery, notCompared } from './drift-report.ts';

/** One live document against the manifest that declares it. */
export function documentDrift(
  declared: Declared,
  lookup: Lookup,
  context: Pick<DriftQuery, 'now' | 'humanManagers'>,
): ObjectReport {
  const { manager, options, obstacle, sent } = declared;
  const subject = { ...declared, apiVersion: '' };
  const query = { ...context, cede: options.cede, ignore: options.ignore };
  // An invalid manifest would pass a drift run by default.
  if (obstacle) return notCompared(subject, { state: 'unknown', reason: obstacle.reason }, query);
  if ('reason' in lookup) return notCompared(subject, lookup, query);
  const live = lookup.state === 'present' ? lookup.object : undefined;
  const additions = live ? addedFields(live, fieldsOf(sent, SCHEMALESS), undefined, { ...context, manager }) : [];
  return compared(subject, manager, [...departures(declared, live), ...additions], query);
}
