// A metric in autoscaling/v1's flat form, which lives in annotations, and in v2's nested one.
import { getIn, type Json, type JsonObject, objectIn, objectsIn, withIn } from '../../../value/json.ts';

/** A v1 field, its path in v2, and the value that v1 writes if it is unset. In the order in which v1 writes them. */
type Row = readonly [v1: string, v2: string, zero?: Json];
type Sources = Readonly<Record<string, readonly Row[]>>;

const NAME: Row = ['metricName', 'metric.name', ''];
const SELECTOR: Row = ['selector', 'metric.selector'];
const EXTERNAL: readonly Row[] = [NAME, ['metricSelector', 'metric.selector']];
const CONTAINER: Row = ['container', 'container', ''];

function sources(side: 'target' | 'current'): Sources {
  const zero = side === 'current' ? '0' : undefined;
  const average: Row = [`${side}AverageValue`, `${side}.averageValue`];
  const resource: Row[] = [
    ['name', 'name', ''],
    [`${side}AverageUtilization`, `${side}.averageUtilization`],
    [average[0], average[1], zero],
  ];
  return {
    object: [
      ['target', 'describedObject', {}],
      NAME,
      [`${side}Value`, `${side}.value`, '0'],
      SELECTOR,
      ['averageValue', average[1]],
    ],
    pods: [NAME, [average[0], average[1], '0'], SELECTOR],
    resource,
    containerResource: [...resource, CONTAINER],
    external: [...EXTERNAL, [`${side}Value`, `${side}.value`, zero], average],
  };
}

const SOURCES = { target: sources('target'), current: sources('current') };
type Side = keyof typeof SOURCES;

export function metricToV1(metric: JsonObject, side: Side): JsonObject {
  const flat: JsonObject = { type: metric.type ?? '' };
  for (const [source, rows] of Object.entries(SOURCES[side])) {
    if (!objectIn(metric, source)) continue;
    const values = rows.map(([v1, v2, zero]) => [v1, inOrder(v1, getIn(metric, source, ...v2.split('.')) ?? zero)]);
    flat[source] = Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }
  return flat;
}

export function metricToV2(flat: JsonObject, side: Side): JsonObject {
  let metric: JsonObject = { type: flat.type ?? '' };
  for (const [source, rows] of Object.entries(SOURCES[side])) {
    const given = objectIn(flat, source);
    if (!given) continue;
    for (const [v1, v2, zero] of rows) metric = withIn(metric, [source, ...v2.split('.')], given[v1] ?? zero);
    if (side === 'target') metric = withIn(metric, [source, side, 'type'], targetType(source, given));
  }
  return metric;
}

function targetType(source: string, flat: JsonObject): string {
  const has = (field: string): boolean => (flat[field] ?? null) !== null;
  if (source === 'object') return has('averageValue') ? 'AverageValue' : 'Value';
  if (source === 'external') return has('targetValue') ? 'Value' : 'AverageValue';
  return has('targetAverageUtilization') ? 'Utilization' : 'AverageValue';
}

/** The members that are set, in this order. An annotation is text, so the order of Go's fields shows in it. */
export function picked(object: Json | undefined, ...keys: readonly string[]): JsonObject {
  return keys.reduce<JsonObject>((result, key) => withIn(result, [key], getIn(object, key) ?? undefined), {});
}

function inOrder(field: string, value: Json | undefined): Json | undefined {
  if (field === 'target') return { kind: '', name: '', ...picked(value, 'kind', 'name', 'apiVersion') };
  if (value === undefined || !/selector$/i.test(field)) return value;
  const labels = objectIn(value, 'matchLabels');
  const expressions = objectsIn(value, 'matchExpressions').map((each) => picked(each, 'key', 'operator', 'values'));
  return {
    ...(labels && { matchLabels: picked(labels, ...Object.keys(labels).sort()) }),
    ...(expressions.length > 0 && { matchExpressions: expressions }),
  };
}
