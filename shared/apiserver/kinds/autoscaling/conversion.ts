// autoscaling/v1 has one CPU target, and keeps all else that v2 can say in annotations.
import { stringifyJson, tryParseJson } from '../../../value/json-text.ts';
import {
  getIn,
  isObject,
  type Json,
  type JsonObject,
  objectIn,
  objectsIn,
  stringIn,
  withIn,
} from '../../../value/json.ts';
import { decodeMetadata } from '../../validation/metadata.ts';
import type { Conversion } from '../conversion.ts';
import { metricToV1, metricToV2, picked } from './metrics.ts';

const PREFIX = 'autoscaling.alpha.kubernetes.io/';
const CARRIED = ['metrics', 'current-metrics', 'conditions', 'behavior'];
const DEFAULT_CPU_PERCENT = 80;
/** From this version a scaling rule has a tolerance. */
const TOLERANCE_SINCE = 33;

const annotation = (name: string): string[] => ['metadata', 'annotations', PREFIX + name];

function withoutCarried(object: JsonObject): JsonObject {
  const bare = CARRIED.reduce((rest, name) => withIn(rest, annotation(name), undefined), object);
  return { ...bare, metadata: decodeMetadata(bare.metadata ?? null) };
}

/** The server ignores an annotation that it cannot read. */
function carried(object: JsonObject, name: string): Json | undefined {
  const text = stringIn(object, ...annotation(name));
  return text === undefined ? undefined : tryParseJson(text);
}

function cpuPercent(metric: JsonObject, side: 'target' | 'current'): Json | undefined {
  const isCpu = metric.type === 'Resource' && getIn(metric, 'resource', 'name') === 'cpu';
  return isCpu ? getIn(metric, 'resource', side, 'averageUtilization') : undefined;
}

function cpuMetric(side: 'target' | 'current', percent: Json | undefined): JsonObject[] {
  const value = { ...(side === 'target' && { type: 'Utilization' }), averageUtilization: percent ?? null };
  return value.averageUtilization === null ? [] : [{ type: 'Resource', resource: { name: 'cpu', [side]: value } }];
}

/** What both versions spell alike, with the zero values that the server always writes. */
function commonSpec(object: JsonObject): JsonObject {
  const scaleTargetRef = { kind: '', name: '', ...objectIn(object, 'spec', 'scaleTargetRef') };
  return { maxReplicas: 0, ...picked(object.spec, 'minReplicas', 'maxReplicas'), scaleTargetRef };
}

function commonStatus({ status }: JsonObject): JsonObject {
  return { desiredReplicas: 0, ...picked(status, 'observedGeneration', 'lastScaleTime', 'desiredReplicas') };
}

function toV2(object: JsonObject): JsonObject {
  const others = objectsIn(carried(object, 'metrics')).map((metric) => metricToV2(metric, 'target'));
  const given = [...others, ...cpuMetric('target', getIn(object, 'spec', 'targetCPUUtilizationPercentage'))];
  const behavior = objectIn(withSmallInitials(carried(object, 'behavior') ?? null));
  const current = carried(object, 'current-metrics');
  const currentMetrics = Array.isArray(current)
    ? objectsIn(current).map((metric) => metricToV2(metric, 'current'))
    : cpuMetric('current', getIn(object, 'status', 'currentCPUUtilizationPercentage'));
  const conditions = objectsIn(carried(object, 'conditions'));
  const currentReplicas = getIn(object, 'status', 'currentReplicas');
  return {
    ...withoutCarried(object),
    spec: {
      ...commonSpec(object),
      metrics: given.length > 0 ? given : cpuMetric('target', DEFAULT_CPU_PERCENT),
      ...(behavior && (behavior.scaleUp || behavior.scaleDown)
        ? { behavior: picked(behavior, 'scaleUp', 'scaleDown') }
        : {}),
    },
    status: {
      ...commonStatus(object),
      ...(currentReplicas ? { currentReplicas } : {}),
      currentMetrics: currentMetrics.length > 0 ? currentMetrics : null,
      ...(conditions.length > 0 && { conditions }),
    },
  };
}

function toV1(object: JsonObject, minor: number): JsonObject {
  const [metrics, current] = [objectsIn(object, 'spec', 'metrics'), objectsIn(object, 'status', 'currentMetrics')];
  const behavior = objectIn(object, 'spec', 'behavior');
  const contents: Record<string, Json | undefined> = {
    metrics: metrics
      .filter((each) => cpuPercent(each, 'target') === undefined)
      .map((each) => metricToV1(each, 'target')),
    'current-metrics': current.map((each) => metricToV1(each, 'current')),
    conditions: objectsIn(object, 'status', 'conditions').map((each) => ({
      type: '',
      status: '',
      lastTransitionTime: null,
      ...picked(each, 'type', 'status', 'lastTransitionTime', 'reason', 'message'),
    })),
    behavior: behavior && { ScaleUp: goRules(behavior.scaleUp, minor), ScaleDown: goRules(behavior.scaleDown, minor) },
  };
  const percents = (list: JsonObject[], side: 'target' | 'current'): Json[] =>
    list.flatMap((each) => cpuPercent(each, side) ?? []);
  const status = { ...commonStatus(object), currentReplicas: getIn(object, 'status', 'currentReplicas') ?? 0 };
  const flat: JsonObject = {
    ...withoutCarried(object),
    spec: withIn(commonSpec(object), ['targetCPUUtilizationPercentage'], percents(metrics, 'target')[0]),
    status: withIn(status, ['currentCPUUtilizationPercentage'], percents(current, 'current').at(-1)),
  };
  return Object.entries(contents).reduce((result, [name, content]) => {
    const isAbsent = content === undefined || (Array.isArray(content) && content.length === 0);
    return isAbsent ? result : withIn(result, annotation(name), goJson(content));
  }, flat);
}

/** The behaviour is written from a struct that has no JSON names, so it shows Go's own. */
function goRules(rules: Json | undefined, minor: number): Json {
  if (!isObject(rules)) return null;
  const policies = objectsIn(rules, 'policies').map(({ type = '', value = 0, periodSeconds = 0 }) => ({
    Type: type,
    Value: value,
    PeriodSeconds: periodSeconds,
  }));
  return {
    StabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? null,
    SelectPolicy: rules.selectPolicy ?? null,
    Policies: policies.length > 0 ? policies : null,
    ...(minor >= TOLERANCE_SINCE && { Tolerance: rules.tolerance ?? null }),
  };
}

function withSmallInitials(value: Json): Json {
  if (Array.isArray(value)) return value.map(withSmallInitials);
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(
    members.map(([key, member]) => [key.charAt(0).toLowerCase() + key.slice(1), withSmallInitials(member)]),
  );
}

function goJson(value: Json): string {
  return stringifyJson(value).replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

/** v1 always writes the target value of an object metric, so one that has only an average comes back with a zero. */
function withoutZeroValues(object: JsonObject): JsonObject {
  const keys = ['object', 'target', 'value'];
  const metrics = objectsIn(object, 'spec', 'metrics').map((each) =>
    getIn(each, ...keys) === '0' ? withIn(each, keys, undefined) : each,
  );
  return withIn(object, ['spec', 'metrics'], metrics);
}

export const autoscalerConversion: Conversion = {
  hub: 'v2',
  spoke: 'v1',
  toHub: toV2,
  fromHub: toV1,
  asStored: withoutZeroValues,
};
