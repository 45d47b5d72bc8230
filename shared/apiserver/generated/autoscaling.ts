// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v2","kind":"HorizontalPodAutoscaler","plural":"horizontalpodautoscalers","singular":"horizontalpodautoscaler","shortNames":["hpa"],"categories":["all"],"namespaced":true,"status":true,"struct":"autoscaling.v2.HorizontalPodAutoscaler"},
    {"version":"v1","kind":"HorizontalPodAutoscaler","plural":"horizontalpodautoscalers","singular":"horizontalpodautoscaler","shortNames":["hpa"],"categories":["all"],"namespaced":true,"status":true,"struct":"autoscaling.v1.HorizontalPodAutoscaler"},
  ],
  structs: {
    "autoscaling.v1.CrossVersionObjectReference": { atomic: true, fields: {
      "apiVersion": "string",
      "kind": {"type":"string","always":true},
      "name": {"type":"string","always":true},
    } },
    "autoscaling.v1.HorizontalPodAutoscaler": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"autoscaling.v1.HorizontalPodAutoscalerSpec","always":true},
      "status": {"type":"autoscaling.v1.HorizontalPodAutoscalerStatus","always":true},
    } },
    "autoscaling.v1.HorizontalPodAutoscalerSpec": { fields: {
      "maxReplicas": {"type":"int32","always":true},
      "minReplicas": {"type":"*int32","fill":1},
      "scaleTargetRef": {"type":"autoscaling.v1.CrossVersionObjectReference","always":true},
      "targetCPUUtilizationPercentage": {"type":"*int32","fill":80},
    } },
    "autoscaling.v1.HorizontalPodAutoscalerStatus": { fields: {
      "currentCPUUtilizationPercentage": "*int32",
      "currentReplicas": {"type":"int32","always":true},
      "desiredReplicas": {"type":"int32","always":true},
      "lastScaleTime": "time",
      "observedGeneration": "*int64",
    } },
    "autoscaling.v1.Scale": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"autoscaling.v1.ScaleSpec","always":true},
      "status": {"type":"autoscaling.v1.ScaleStatus","always":true},
    } },
    "autoscaling.v1.ScaleSpec": { fields: {
      "replicas": "int32",
    } },
    "autoscaling.v1.ScaleStatus": { fields: {
      "replicas": {"type":"int32","always":true},
      "selector": "string",
    } },
    "autoscaling.v2.ContainerResourceMetricSource": { fields: {
      "container": {"type":"string","always":true},
      "name": {"type":"string","always":true},
      "target": {"type":"autoscaling.v2.MetricTarget","always":true},
    } },
    "autoscaling.v2.ContainerResourceMetricStatus": { fields: {
      "container": {"type":"string","always":true},
      "current": {"type":"autoscaling.v2.MetricValueStatus","always":true},
      "name": {"type":"string","always":true},
    } },
    "autoscaling.v2.CrossVersionObjectReference": { fields: {
      "apiVersion": "string",
      "kind": {"type":"string","always":true},
      "name": {"type":"string","always":true},
    } },
    "autoscaling.v2.ExternalMetricSource": { fields: {
      "metric": {"type":"autoscaling.v2.MetricIdentifier","always":true},
      "target": {"type":"autoscaling.v2.MetricTarget","always":true},
    } },
    "autoscaling.v2.ExternalMetricStatus": { fields: {
      "current": {"type":"autoscaling.v2.MetricValueStatus","always":true},
      "metric": {"type":"autoscaling.v2.MetricIdentifier","always":true},
    } },
    "autoscaling.v2.HPAScalingPolicy": { fields: {
      "periodSeconds": {"type":"int32","always":true},
      "type": {"type":"string","always":true},
      "value": {"type":"int32","always":true},
    } },
    "autoscaling.v2.HPAScalingRules": { fields: {
      "policies": "[]autoscaling.v2.HPAScalingPolicy",
      "selectPolicy": {"type":"*string","fill":"Max"},
      "stabilizationWindowSeconds": "*int32",
      "tolerance": "*quantity",
    } },
    "autoscaling.v2.HorizontalPodAutoscaler": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"autoscaling.v2.HorizontalPodAutoscalerSpec","always":true},
      "status": {"type":"autoscaling.v2.HorizontalPodAutoscalerStatus","always":true},
    } },
    "autoscaling.v2.HorizontalPodAutoscalerBehavior": { fields: {
      "scaleDown": {"type":"*autoscaling.v2.HPAScalingRules","fill":{"selectPolicy":"Max","policies":[{"type":"Percent","value":100,"periodSeconds":15}]}},
      "scaleUp": {"type":"*autoscaling.v2.HPAScalingRules","fill":{"stabilizationWindowSeconds":0,"selectPolicy":"Max","policies":[{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}]}},
    } },
    "autoscaling.v2.HorizontalPodAutoscalerCondition": { fields: {
      "lastTransitionTime": {"type":"time","always":true},
      "message": "string",
      "reason": "string",
      "status": {"type":"string","always":true},
      "type": {"type":"string","default":"","always":true},
    } },
    "autoscaling.v2.HorizontalPodAutoscalerSpec": { fields: {
      "behavior": "*autoscaling.v2.HorizontalPodAutoscalerBehavior",
      "maxReplicas": {"type":"int32","always":true},
      "metrics": {"type":"[]autoscaling.v2.MetricSpec","fill":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]},
      "minReplicas": {"type":"*int32","fill":1},
      "scaleTargetRef": {"type":"autoscaling.v2.CrossVersionObjectReference","always":true},
    } },
    "autoscaling.v2.HorizontalPodAutoscalerStatus": { fields: {
      "conditions": {"type":"[]autoscaling.v2.HorizontalPodAutoscalerCondition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
      "currentMetrics": {"type":"[]autoscaling.v2.MetricStatus","always":true},
      "currentReplicas": "int32",
      "desiredReplicas": {"type":"int32","always":true},
      "lastScaleTime": "time",
      "observedGeneration": "*int64",
    } },
    "autoscaling.v2.MetricIdentifier": { fields: {
      "name": {"type":"string","always":true},
      "selector": "*meta.v1.LabelSelector",
    } },
    "autoscaling.v2.MetricSpec": { fields: {
      "containerResource": "*autoscaling.v2.ContainerResourceMetricSource",
      "external": "*autoscaling.v2.ExternalMetricSource",
      "object": "*autoscaling.v2.ObjectMetricSource",
      "pods": "*autoscaling.v2.PodsMetricSource",
      "resource": "*autoscaling.v2.ResourceMetricSource",
      "type": {"type":"string","always":true},
    } },
    "autoscaling.v2.MetricStatus": { fields: {
      "containerResource": "*autoscaling.v2.ContainerResourceMetricStatus",
      "external": "*autoscaling.v2.ExternalMetricStatus",
      "object": "*autoscaling.v2.ObjectMetricStatus",
      "pods": "*autoscaling.v2.PodsMetricStatus",
      "resource": "*autoscaling.v2.ResourceMetricStatus",
      "type": {"type":"string","always":true},
    } },
    "autoscaling.v2.MetricTarget": { fields: {
      "averageUtilization": "*int32",
      "averageValue": "*quantity",
      "type": {"type":"string","always":true},
      "value": "*quantity",
    } },
    "autoscaling.v2.MetricValueStatus": { fields: {
      "averageUtilization": "*int32",
      "averageValue": "*quantity",
      "value": "*quantity",
    } },
    "autoscaling.v2.ObjectMetricSource": { fields: {
      "describedObject": {"type":"autoscaling.v2.CrossVersionObjectReference","always":true},
      "metric": {"type":"autoscaling.v2.MetricIdentifier","always":true},
      "target": {"type":"autoscaling.v2.MetricTarget","always":true},
    } },
    "autoscaling.v2.ObjectMetricStatus": { fields: {
      "current": {"type":"autoscaling.v2.MetricValueStatus","always":true},
      "describedObject": {"type":"autoscaling.v2.CrossVersionObjectReference","always":true},
      "metric": {"type":"autoscaling.v2.MetricIdentifier","always":true},
    } },
    "autoscaling.v2.PodsMetricSource": { fields: {
      "metric": {"type":"autoscaling.v2.MetricIdentifier","always":true},
      "target": {"type":"autoscaling.v2.MetricTarget","always":true},
    } },
    "autoscaling.v2.PodsMetricStatus": { fields: {
      "current": {"type":"autoscaling.v2.MetricValueStatus","always":true},
      "metric": {"type":"autoscaling.v2.MetricIdentifier","always":true},
    } },
    "autoscaling.v2.ResourceMetricSource": { fields: {
      "name": {"type":"string","always":true},
      "target": {"type":"autoscaling.v2.MetricTarget","always":true},
    } },
    "autoscaling.v2.ResourceMetricStatus": { fields: {
      "current": {"type":"autoscaling.v2.MetricValueStatus","always":true},
      "name": {"type":"string","always":true},
    } },
  },
});
