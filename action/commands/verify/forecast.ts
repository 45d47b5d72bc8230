// What a check's report says will be so after the merge, without all that is only for its reader.
import * as v from 'valibot';
import { formatPath, parseStep, type Path, PathError } from '../../../shared/apiserver/fields/path.ts';
import { type ObjectRef, splitApiVersion } from '../../../shared/apiserver/meta/object-ref.ts';
import { OUTCOMES } from '../../../shared/release/report/report.ts';
import { isObject, type Json, mapValues } from '../../../shared/value/json.ts';
import { sha256 } from '../../../shared/value/text/sha256.ts';
import { unlessThrown } from '../../../shared/value/unless-thrown.ts';
import { CannotRun } from '../../system/cannot-run.ts';

const text = v.optional(v.string());
const value = v.optional(v.custom<Json>(() => true));
const identity = {
  cluster: text,
  apiVersion: v.string(),
  kind: v.string(),
  namespace: text,
  name: v.string(),
  file: text,
  release: v.optional(v.object({ tool: v.string(), kind: v.string(), namespace: v.string(), name: v.string() })),
  outcome: v.picklist(OUTCOMES),
  restarts: v.optional(v.literal(true)),
};

const Entry = v.object({
  ...identity,
  reason: text,
  changes: v.array(v.object({ path: v.string(), from: value, to: value })),
  outline: value,
  warnings: v.array(v.object({ code: v.string(), path: text })),
});
const Report = v.object({
  version: v.literal(1),
  sources: v.array(v.object({ cluster: text })),
  objects: v.array(Entry),
});

const Field = v.object({ path: v.pipe(v.array(v.string()), v.readonly()), from: value, to: value });
export type Field = v.InferOutput<typeof Field>;

const Expected = v.object({
  ...identity,
  fields: v.array(Field),
  /** What the forecast does not say of it, and why. */
  gaps: v.array(v.object({ path: text, reason: v.string() })),
  /** A webhook was known to change it, and the report does not show how. */
  isRewritten: v.optional(v.literal(true)),
});
export type Expected = v.InferOutput<typeof Expected>;

export const Forecast = v.object({
  clusters: v.array(v.string()),
  objects: v.array(Expected),
  /** How many objects were left out, to fit where the forecast is kept. */
  omitted: v.optional(v.number()),
});
export type Forecast = v.InferOutput<typeof Forecast>;

const LONGEST_TEXT = 120;
const UNCOMPARED: Readonly<Record<string, string>> = {
  'unknown-value': 'its value could not be known before deployment',
  'unknown-field': 'the API server drops the field',
};

export function forecastOf(report: unknown): Forecast {
  const { success, output, issues } = v.safeParse(Report, report);
  if (!success) {
    const where = v.getDotPath(issues[0]) ?? 'its content';
    throw new CannotRun(`the forecast is not the output of fieldgate check -o json: ${where} is missing or malformed`);
  }
  // An unchanged object only tells that its release is to be waited for, so one of each release will do.
  const met = new Set<string>();
  const isNeeded = ({ outcome, cluster, release }: Expected): boolean => {
    const key = JSON.stringify([cluster, release]);
    return outcome !== 'unchanged' || (release !== undefined && !met.has(key) && Boolean(met.add(key)));
  };
  const objects = output.objects.map(expectedOf).filter(isNeeded);
  return { clusters: [...new Set([...output.sources, ...objects].flatMap(({ cluster }) => cluster ?? []))], objects };
}

function expectedOf({ reason, changes, outline, warnings, ...entry }: v.InferOutput<typeof Entry>): Expected {
  const { outcome } = entry;
  if (outcome === 'unchanged' || outcome === 'delete') return { ...entry, fields: [], gaps: [] };
  if (outcome === 'invalid' || outcome === 'conflict')
    return { ...entry, fields: [], gaps: [{ reason: 'the forecast was that it would be refused' }] };
  const gaps: Expected['gaps'] = warnings.flatMap(({ code, path }) =>
    Object.hasOwn(UNCOMPARED, code) ? { path, reason: UNCOMPARED[code] ?? '' } : [],
  );
  const doubted = new Set(gaps.map(({ path }) => path));
  if (outcome === 'unknown' || outcome === 'skipped') gaps.push({ reason: `it had no forecast: ${reason ?? outcome}` });
  const paths = new Map(pathsIn(outline, []));
  const fields = changes.flatMap(({ path: spelled, from, to }, index): Field[] => {
    const path = paths.get(index);
    if (doubted.has(spelled)) return [];
    if (path && formatPath(path) === spelled) return [{ path, from: abridged(from), to: abridged(to) }];
    gaps.push({ path: spelled, reason: 'the forecast hides a part of its path' });
    return [];
  });
  const isRewritten = outcome === 'create' && warnings.some(({ code }) => code === 'webhook-changes');
  return { ...entry, fields, gaps, ...(isRewritten && { isRewritten }) };
}

/** Each change's position and steps. Its spelled path will not do, since a key can hold dots and brackets. */
function pathsIn(outline: Json | undefined, above: Path): [number, Path][] {
  if (typeof outline === 'number') return [[outline, above]];
  return Object.entries(isObject(outline) ? outline : {}).flatMap(([step, inner]) => {
    if (step === '.') return pathsIn(inner, above);
    return unlessThrown(PathError, () => parseStep(step)) ? pathsIn(inner, [...above, step]) : [];
  });
}

/** Each long text is cut, and ends with a digest of the whole. */
export function abridged(value: Json | undefined): Json | undefined {
  const inner = (member: Json): Json => abridged(member) ?? null;
  if (Array.isArray(value)) return value.map(inner);
  if (isObject(value)) return mapValues(value, inner);
  const isLong = typeof value === 'string' && value.length > LONGEST_TEXT;
  return isLong ? `${Array.from(value.slice(0, 60)).slice(0, 30).join('')}… ${sha256(value).slice(0, 24)}` : value;
}

export function refOfExpected({ apiVersion, kind, namespace = '', name }: Expected): ObjectRef {
  return { group: splitApiVersion(apiVersion).group, kind, namespace, name };
}
