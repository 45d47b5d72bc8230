import type { Completion } from '../../schema/type-catalog.ts';
import { equal, getIn, type JsonObject, objectIn } from '../../../value/json.ts';
import type { ApiGroup } from '../behaviour.ts';
import { checkQuantityNotNegative, ZERO } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, pathSegment } from '../../validation/formats.ts';
import data from '../../generated/autoscaling.ts';
import { autoscalerConversion } from '../autoscaling/conversion.ts';
import { containerResourceName } from '../pod/resources.ts';
import { checkCounts } from '../pod/workload.ts';

/** The field that each type of metric fills, in the server's order. */
const SOURCES = {
  Object: 'object',
  External: 'external',
  Pods: 'pods',
  Resource: 'resource',
  ContainerResource: 'containerResource',
};

const DIRECTIONS = ['scaleUp', 'scaleDown'];

const every15Seconds = (type: string, value: number): JsonObject => ({ type, value, periodSeconds: 15 });

const completeBehavior: Completion = (behavior, sent) => {
  const doubling = every15Seconds('Percent', 100);
  behavior.scaleUp = {
    stabilizationWindowSeconds: 0,
    policies: [every15Seconds('Pods', 4), doubling],
    ...objectIn(behavior, 'scaleUp'),
  };
  behavior.scaleDown = { policies: [doubling], ...objectIn(behavior, 'scaleDown') };
  for (const direction of DIRECTIONS) {
    // Only a missing list gets the default. An empty one is refused.
    if (equal(getIn(sent, direction, 'policies'), [])) delete objectIn(behavior, direction)?.policies;
  }
};

function checkReference(reference: Cursor): void {
  for (const field of ['kind', 'name']) reference.get(field).required()?.is(pathSegment);
  if (!reference.before(34) && reference.get('apiVersion').text.split('/').length > 2)
    reference.get('apiVersion').invalid('must be a version, or a group and a version');
}

function checkTarget(target: Cursor, source: string): void {
  const [type, value, average, utilization] = [
    target.get('type'),
    target.get('value'),
    target.get('averageValue'),
    target.get('averageUtilization'),
  ];
  type.required('must specify a metric target type');
  if (!['Utilization', 'Value', 'AverageValue'].includes(type.text))
    type.invalid('must be either Utilization, Value, or AverageValue', 'open-list');
  for (const amount of [value, average])
    if (amount.isSet && amount.compareTo(ZERO) <= 0) amount.invalid('must be positive');
  utilization.ifSet()?.atLeast(1);
  if (source === 'pods') average.present('must specify a positive target averageValue');
  else if (source === 'object') {
    if (!value.isSet) average.present('must set either a target value or averageValue');
  } else if (source === 'external') {
    if (!value.isSet) average.present('must set either a target value for metric or a per-pod target');
    else if (average.isSet) value.forbidden('may not set both a target value for metric and a per-pod target');
  } else if (!average.isSet) utilization.present('must set either a target raw value or a target utilization');
  else if (utilization.isSet) average.forbidden('may not set both a target raw value and a target utilization');
}

function checkSource(source: Cursor): void {
  if (source.key === 'resource') source.get('name').required('must specify a resource name');
  else if (source.key === 'containerResource') {
    source.get('name').required('must specify a resource name')?.is(containerResourceName);
    source.get('container').required('must specify a container')?.is(dnsLabel);
  } else source.get('metric', 'name').required('must specify a metric name')?.is(pathSegment);
  if (source.key === 'object') checkReference(source.get('describedObject'));
  checkTarget(source.get('target'), source.key);
}

function checkMetric(metric: Cursor): void {
  const type = metric.get('type');
  type.oneOf(Object.keys(SOURCES));
  const present = Object.values(SOURCES).filter((field) => metric.has(field));
  if (present[0]) checkSource(metric.get(present[0]));
  for (const [name, field] of Object.entries(SOURCES)) {
    if (name === type.text) metric.get(field).present('must populate information for the given metric source');
    else if (present.length > 1) metric.get(field).ifSet()?.forbidden('must populate the given metric source only');
  }
}

function checkScalingRules(rules: Cursor): void {
  rules.get('stabilizationWindowSeconds').between(0, 3600);
  rules.get('selectPolicy').ifSet()?.oneOf(['Disabled', 'Max', 'Min']);
  checkQuantityNotNegative(rules.get('tolerance'));
  for (const policy of rules.get('policies').required('must specify at least one Policy')?.items ?? []) {
    policy.get('type').oneOf(['Percent', 'Pods']);
    policy.get('value').atLeast(1);
    policy.get('periodSeconds').between(1, 1800);
  }
}

function checkAutoscaler(autoscaler: Cursor): void {
  const spec = autoscaler.get('spec');
  const [least, most] = [spec.get('minReplicas'), spec.get('maxReplicas')];
  least.atLeast(spec.before(37) ? 1 : 0);
  const canWake = spec.get('metrics').items.some((metric) => ['Object', 'External'].includes(metric.get('type').text));
  if (least.value === 0 && !canWake)
    spec
      .get('metrics')
      .forbidden('must specify at least one Object or External metric to support scaling to zero replicas');
  most.atLeast(1);
  if (most.number < least.number) most.invalid('must be greater than or equal to `minReplicas`');
  const target = spec.get('scaleTargetRef');
  checkReference(target);
  const version = target.get('apiVersion');
  if (!spec.before(34) && target.get('kind').text !== 'ReplicationController' && !/^[^/]+\//.test(version.text))
    version.invalid('apiVersion must specify API group');
  spec.get('metrics').items.forEach(checkMetric);
  for (const direction of spec.has('behavior') ? DIRECTIONS : []) checkScalingRules(spec.get('behavior', direction));
}

export const autoscaling: ApiGroup = {
  name: 'autoscaling',
  data,
  completions: {
    'autoscaling.v2.HorizontalPodAutoscalerBehavior': completeBehavior,
    // This default comes of the conversion, which gives it only to an autoscaler without other metrics.
    'autoscaling.v1.HorizontalPodAutoscalerSpec': (spec, sent) => {
      if ((getIn(sent, 'targetCPUUtilizationPercentage') ?? null) === null) delete spec.targetCPUUtilizationPercentage;
    },
  },
  kinds: {
    HorizontalPodAutoscaler: {
      conversion: autoscalerConversion,
      check: checkAutoscaler,
      checkStatus: (status) => checkCounts(status),
    },
    Scale: { check: (scale) => scale.get('spec', 'replicas').atLeast(0) },
  },
};
