// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"FlowSchema","plural":"flowschemas","singular":"flowschema","status":true,"struct":"flowcontrol.v1.FlowSchema"},
    {"version":"v1","kind":"PriorityLevelConfiguration","plural":"prioritylevelconfigurations","singular":"prioritylevelconfiguration","status":true,"struct":"flowcontrol.v1.PriorityLevelConfiguration"},
  ],
  structs: {
    "flowcontrol.v1.ExemptPriorityLevelConfiguration": { fields: {
      "lendablePercent": {"type":"*int32","fill":0},
      "nominalConcurrencyShares": {"type":"*int32","fill":0},
    } },
    "flowcontrol.v1.FlowDistinguisherMethod": { fields: {
      "type": {"type":"string","always":true},
    } },
    "flowcontrol.v1.FlowSchema": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"flowcontrol.v1.FlowSchemaSpec","always":true},
      "status": {"type":"flowcontrol.v1.FlowSchemaStatus","always":true},
    } },
    "flowcontrol.v1.FlowSchemaCondition": { fields: {
      "lastTransitionTime": {"type":"time","always":true},
      "message": "string",
      "reason": "string",
      "status": "string",
      "type": "string",
    } },
    "flowcontrol.v1.FlowSchemaSpec": { fields: {
      "distinguisherMethod": "*flowcontrol.v1.FlowDistinguisherMethod",
      "matchingPrecedence": {"type":"int32","always":true,"fill":1000},
      "priorityLevelConfiguration": {"type":"flowcontrol.v1.PriorityLevelConfigurationReference","always":true},
      "rules": "[]flowcontrol.v1.PolicyRulesWithSubjects",
    } },
    "flowcontrol.v1.FlowSchemaStatus": { fields: {
      "conditions": {"type":"[]flowcontrol.v1.FlowSchemaCondition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
    } },
    "flowcontrol.v1.GroupSubject": { fields: {
      "name": {"type":"string","always":true},
    } },
    "flowcontrol.v1.LimitResponse": { fields: {
      "queuing": "*flowcontrol.v1.QueuingConfiguration",
      "type": {"type":"string","always":true},
    } },
    "flowcontrol.v1.LimitedPriorityLevelConfiguration": { fields: {
      "borrowingLimitPercent": "*int32",
      "lendablePercent": {"type":"*int32","fill":0},
      "limitResponse": {"type":"flowcontrol.v1.LimitResponse","always":true},
      "nominalConcurrencyShares": {"type":"*int32","fill":30},
    } },
    "flowcontrol.v1.NonResourcePolicyRule": { fields: {
      "nonResourceURLs": {"type":"[]string","set":true,"always":true},
      "verbs": {"type":"[]string","set":true,"always":true},
    } },
    "flowcontrol.v1.PolicyRulesWithSubjects": { fields: {
      "nonResourceRules": "[]flowcontrol.v1.NonResourcePolicyRule",
      "resourceRules": "[]flowcontrol.v1.ResourcePolicyRule",
      "subjects": {"type":"[]flowcontrol.v1.Subject","always":true},
    } },
    "flowcontrol.v1.PriorityLevelConfiguration": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"flowcontrol.v1.PriorityLevelConfigurationSpec","always":true},
      "status": {"type":"flowcontrol.v1.PriorityLevelConfigurationStatus","always":true},
    } },
    "flowcontrol.v1.PriorityLevelConfigurationCondition": { fields: {
      "lastTransitionTime": {"type":"time","always":true},
      "message": "string",
      "reason": "string",
      "status": "string",
      "type": "string",
    } },
    "flowcontrol.v1.PriorityLevelConfigurationReference": { fields: {
      "name": {"type":"string","always":true},
    } },
    "flowcontrol.v1.PriorityLevelConfigurationSpec": { fields: {
      "exempt": "*flowcontrol.v1.ExemptPriorityLevelConfiguration",
      "limited": "*flowcontrol.v1.LimitedPriorityLevelConfiguration",
      "type": {"type":"string","always":true},
    } },
    "flowcontrol.v1.PriorityLevelConfigurationStatus": { fields: {
      "conditions": {"type":"[]flowcontrol.v1.PriorityLevelConfigurationCondition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
    } },
    "flowcontrol.v1.QueuingConfiguration": { fields: {
      "handSize": {"type":"int32","always":true,"fill":8},
      "queueLengthLimit": {"type":"int32","always":true,"fill":50},
      "queues": {"type":"int32","always":true,"fill":64},
    } },
    "flowcontrol.v1.ResourcePolicyRule": { fields: {
      "apiGroups": {"type":"[]string","set":true,"always":true},
      "clusterScope": "boolean",
      "namespaces": {"type":"[]string","set":true,"always":true},
      "resources": {"type":"[]string","set":true,"always":true},
      "verbs": {"type":"[]string","set":true,"always":true},
    } },
    "flowcontrol.v1.ServiceAccountSubject": { fields: {
      "name": {"type":"string","always":true},
      "namespace": {"type":"string","always":true},
    } },
    "flowcontrol.v1.Subject": { fields: {
      "group": "*flowcontrol.v1.GroupSubject",
      "kind": {"type":"string","always":true},
      "serviceAccount": "*flowcontrol.v1.ServiceAccountSubject",
      "user": "*flowcontrol.v1.UserSubject",
    } },
    "flowcontrol.v1.UserSubject": { fields: {
      "name": {"type":"string","always":true},
    } },
  },
});
