// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
  ],
  structs: {
    "meta.v1.Condition": { fields: {
      "lastTransitionTime": {"type":"time","always":true},
      "message": {"type":"string","always":true},
      "observedGeneration": "int64",
      "reason": {"type":"string","always":true},
      "status": {"type":"string","always":true},
      "type": {"type":"string","default":"","always":true},
    } },
    "meta.v1.LabelSelector": { atomic: true, fields: {
      "matchExpressions": "[]meta.v1.LabelSelectorRequirement",
      "matchLabels": "{}string",
    } },
    "meta.v1.LabelSelectorRequirement": { fields: {
      "key": {"type":"string","always":true},
      "operator": {"type":"string","always":true},
      "values": "[]string",
    } },
    "meta.v1.ManagedFieldsEntry": { fields: {
      "apiVersion": "string",
      "fieldsType": "string",
      "fieldsV1": "json",
      "manager": "string",
      "operation": "string",
      "subresource": "string",
      "time": "time",
    } },
    "meta.v1.ObjectMeta": { fields: {
      "annotations": "{}string",
      "creationTimestamp": "time",
      "deletionGracePeriodSeconds": "*int64",
      "deletionTimestamp": "time",
      "finalizers": {"type":"[]string","set":true,"patchStrategy":["merge"]},
      "generateName": "string",
      "generation": "int64",
      "labels": "{}string",
      "managedFields": "[]meta.v1.ManagedFieldsEntry",
      "name": "string",
      "namespace": "string",
      "ownerReferences": {"type":"[]meta.v1.OwnerReference","keys":["uid"],"patchStrategy":["merge"],"patchMergeKey":"uid"},
      "resourceVersion": "string",
      "selfLink": "string",
      "uid": "string",
    } },
    "meta.v1.OwnerReference": { atomic: true, fields: {
      "apiVersion": {"type":"string","always":true},
      "blockOwnerDeletion": "*boolean",
      "controller": "*boolean",
      "kind": {"type":"string","always":true},
      "name": {"type":"string","always":true},
      "uid": {"type":"string","default":"","always":true},
    } },
  },
});
