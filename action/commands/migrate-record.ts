import { describeRef } from '../../shared/apiserver/meta/object-ref.ts';
import { fitTracking } from '../../shared/drift/fit-tracking.ts';
import { unpack } from '../../shared/drift/packed-tracking.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { ExportRecord } from '../../shared/protocol/export.ts';
import { isObject, type JsonObject, listIn } from '../../shared/value/json.ts';
import { stringifyJson } from '../../shared/value/json-text.ts';
import { countJsonNodes } from '../../shared/value/size.ts';

/** More than a request and a record's own fields add. */
const ENVELOPE_NODES = 100;

/** An export's record, cut to fit a request. Release 0.1.0 wrote each baseline in full, and set no limit to them. */
export function shortened(value: JsonObject, onNote?: (text: string) => void): string {
  const { tracking: stored, ...record } = value as unknown as ExportRecord;
  const isWhole = (baseline: unknown): boolean => isObject(baseline) && Array.isArray(baseline.departures);
  const found = listIn(value, 'tracking', 'baselines');
  if (!stored || found.length === 0 || !found.every(isWhole)) return stringifyJson(value);
  const tracking = unpack(stored);
  const object = stringifyJson(record.object ?? null);
  const room = LIMITS.recordBytes - (record.object ? Buffer.byteLength(object) : 0);
  const nodes = LIMITS.restoreNodes - ENVELOPE_NODES - countJsonNodes(object);
  for (let { baselines } = tracking; ; baselines = baselines.slice(Math.ceil(baselines.length / 8))) {
    const { text, fits, isAbridged } = fitTracking({ ...tracking, baselines }, room);
    if (baselines.length > 0 && !(fits && countJsonNodes(text) <= nodes)) continue;
    const tooLarge = `${describeRef(record)} is too large with all its baselines`;
    const leftOut = tracking.baselines.slice(0, tracking.baselines.length - baselines.length);
    if (leftOut.length > 0)
      onNote?.(`${tooLarge}: those of ${leftOut.map(({ manager }) => manager).join(', ')} are left out`);
    if (isAbridged) onNote?.(`${tooLarge}: the oldest of its large earlier values are kept only as digests`);
    return `${stringifyJson(record).slice(0, -1)},"tracking":${text}}`;
  }
}
