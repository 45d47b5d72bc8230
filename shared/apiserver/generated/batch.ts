// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"CronJob","plural":"cronjobs","singular":"cronjob","shortNames":["cj"],"categories":["all"],"namespaced":true,"status":true,"struct":"batch.v1.CronJob"},
    {"version":"v1","kind":"Job","plural":"jobs","singular":"job","categories":["all"],"namespaced":true,"status":true,"struct":"batch.v1.Job"},
  ],
  structs: {
    "batch.v1.CronJob": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"batch.v1.CronJobSpec","always":true},
      "status": {"type":"batch.v1.CronJobStatus","always":true},
    } },
    "batch.v1.CronJobSpec": { fields: {
      "concurrencyPolicy": {"type":"string","fill":"Allow"},
      "failedJobsHistoryLimit": {"type":"*int32","fill":1},
      "jobTemplate": {"type":"batch.v1.JobTemplateSpec","always":true},
      "schedule": {"type":"string","always":true},
      "startingDeadlineSeconds": "*int64",
      "successfulJobsHistoryLimit": {"type":"*int32","fill":3},
      "suspend": {"type":"*boolean","fill":false},
      "timeZone": "*string",
    } },
    "batch.v1.CronJobStatus": { fields: {
      "active": "[]core.v1.ObjectReference",
      "lastScheduleTime": "time",
      "lastSuccessfulTime": "time",
    } },
    "batch.v1.Job": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"batch.v1.JobSpec","always":true},
      "status": {"type":"batch.v1.JobStatus","always":true},
    } },
    "batch.v1.JobCondition": { fields: {
      "lastProbeTime": {"type":"time","always":true},
      "lastTransitionTime": {"type":"time","always":true},
      "message": "string",
      "reason": "string",
      "status": {"type":"string","always":true},
      "type": {"type":"string","always":true},
    } },
    "batch.v1.JobSpec": { fields: {
      "activeDeadlineSeconds": "*int64",
      "backoffLimit": "*int32",
      "backoffLimitPerIndex": "*int32",
      "completionMode": "*string",
      "completions": "*int32",
      "managedBy": "*string",
      "manualSelector": "*boolean",
      "maxFailedIndexes": "*int32",
      "parallelism": "*int32",
      "podFailurePolicy": "*batch.v1.PodFailurePolicy",
      "podReplacementPolicy": "*string",
      "selector": "*meta.v1.LabelSelector",
      "successPolicy": "*batch.v1.SuccessPolicy",
      "suspend": "*boolean",
      "template": {"type":"core.v1.PodTemplateSpec","always":true},
      "ttlSecondsAfterFinished": "*int32",
    } },
    "batch.v1.JobStatus": { fields: {
      "active": "int32",
      "completedIndexes": "string",
      "completionTime": "time",
      "conditions": {"type":"[]batch.v1.JobCondition","patchStrategy":["merge"],"patchMergeKey":"type"},
      "failed": "int32",
      "failedIndexes": "*string",
      "ready": "*int32",
      "startTime": "time",
      "succeeded": "int32",
      "terminating": "*int32",
      "uncountedTerminatedPods": "*batch.v1.UncountedTerminatedPods",
    } },
    "batch.v1.JobTemplateSpec": { fields: {
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"batch.v1.JobSpec","always":true},
    } },
    "batch.v1.PodFailurePolicy": { fields: {
      "rules": {"type":"[]batch.v1.PodFailurePolicyRule","always":true},
    } },
    "batch.v1.PodFailurePolicyOnExitCodesRequirement": { fields: {
      "containerName": "*string",
      "operator": {"type":"string","always":true},
      "values": {"type":"[]int32","set":true,"always":true},
    } },
    "batch.v1.PodFailurePolicyOnPodConditionsPattern": { fields: {
      "status": {"type":"string","always":true,"fill":"True"},
      "type": {"type":"string","always":true},
    } },
    "batch.v1.PodFailurePolicyRule": { fields: {
      "action": {"type":"string","always":true},
      "onExitCodes": "*batch.v1.PodFailurePolicyOnExitCodesRequirement",
      "onPodConditions": "[]batch.v1.PodFailurePolicyOnPodConditionsPattern",
    } },
    "batch.v1.SuccessPolicy": { fields: {
      "rules": {"type":"[]batch.v1.SuccessPolicyRule","always":true},
    } },
    "batch.v1.SuccessPolicyRule": { fields: {
      "succeededCount": "*int32",
      "succeededIndexes": "*string",
    } },
    "batch.v1.UncountedTerminatedPods": { fields: {
      "failed": {"type":"[]string","set":true},
      "succeeded": {"type":"[]string","set":true},
    } },
  },
});
