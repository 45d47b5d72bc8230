// Generated from kube-apiserver v1.34.3, v1.33.4, v1.32.3, v1.31.4, v1.30.3 by `npm run generate:schemas`. Do not edit.
import type { GateData, MinorDifference } from '../schema/type-data.ts';

export const NEWEST = 34;
export const OLDEST = 30;

export const differences = (): readonly MinorDifference[] => [
  {
    minor: 33,
    lacks: ["resource.v1.DeviceClass","resource.v1.ResourceClaim","resource.v1.ResourceClaimTemplate","resource.v1.ResourceSlice","storage.v1.VolumeAttributesClass"],
    resources: [
    ],
    structs: {
      "batch.v1.PodFailurePolicyOnPodConditionsPattern": { fields: {
        "status": {"type":"string","always":true},
      } },
      "core.v1.Container": { fields: {
        "restartPolicyRules": null,
      } },
      "core.v1.EnvVarSource": { fields: {
        "fileKeyRef": null,
      } },
      "core.v1.EphemeralContainer": { fields: {
        "restartPolicyRules": null,
      } },
      "core.v1.PodSpec": { fields: {
        "hostnameOverride": null,
      } },
      "core.v1.PodStatus": { fields: {
        "extendedResourceClaimStatus": null,
      } },
      "core.v1.VolumeProjection": { fields: {
        "podCertificate": null,
      } },
      "meta.v1.ObjectMeta": { fields: {
        "creationTimestamp": {"type":"time","always":true},
      } },
    },
  },
  {
    minor: 32,
    lacks: ["networking.v1.IPAddress","networking.v1.ServiceCIDR"],
    resources: [
    ],
    structs: {
      "apps.v1.DeploymentStatus": { fields: {
        "terminatingReplicas": null,
      } },
      "apps.v1.ReplicaSetStatus": { fields: {
        "terminatingReplicas": null,
      } },
      "autoscaling.v2.HPAScalingRules": { fields: {
        "tolerance": null,
      } },
      "core.v1.ContainerStatus": { fields: {
        "stopSignal": null,
      } },
      "core.v1.Lifecycle": { fields: {
        "stopSignal": null,
      } },
      "core.v1.NodeSystemInfo": { fields: {
        "swap": null,
      } },
      "core.v1.PodCondition": { fields: {
        "observedGeneration": null,
      } },
      "core.v1.PodStatus": { fields: {
        "observedGeneration": null,
      } },
      "discovery.v1.EndpointHints": { fields: {
        "forNodes": null,
      } },
      "storage.v1.CSIDriverSpec": { fields: {
        "nodeAllocatableUpdatePeriodSeconds": null,
      } },
      "storage.v1.VolumeError": { fields: {
        "errorCode": null,
      } },
    },
  },
  {
    minor: 31,
    lacks: [],
    resources: [
      {"version":"v1beta3","kind":"FlowSchema","plural":"flowschemas","singular":"flowschema","status":true,"struct":"flowcontrol.v1beta3.FlowSchema"},
      {"version":"v1beta3","kind":"PriorityLevelConfiguration","plural":"prioritylevelconfigurations","singular":"prioritylevelconfiguration","status":true,"struct":"flowcontrol.v1beta3.PriorityLevelConfiguration"},
    ],
    structs: {
      "core.v1.PodSecurityContext": { fields: {
        "seLinuxChangePolicy": null,
      } },
      "core.v1.PodSpec": { fields: {
        "resources": null,
      } },
      "flowcontrol.v1beta3.ExemptPriorityLevelConfiguration": { fields: {
        "lendablePercent": {"type":"*int32","fill":0},
        "nominalConcurrencyShares": {"type":"*int32","fill":0},
      } },
      "flowcontrol.v1beta3.FlowDistinguisherMethod": { fields: {
        "type": {"type":"string","always":true},
      } },
      "flowcontrol.v1beta3.FlowSchema": { fields: {
        "apiVersion": "string",
        "kind": "string",
        "metadata": {"type":"meta.v1.ObjectMeta","always":true},
        "spec": {"type":"flowcontrol.v1beta3.FlowSchemaSpec","always":true},
        "status": {"type":"flowcontrol.v1beta3.FlowSchemaStatus","always":true},
      } },
      "flowcontrol.v1beta3.FlowSchemaCondition": { fields: {
        "lastTransitionTime": {"type":"time","always":true},
        "message": "string",
        "reason": "string",
        "status": "string",
        "type": "string",
      } },
      "flowcontrol.v1beta3.FlowSchemaSpec": { fields: {
        "distinguisherMethod": "*flowcontrol.v1beta3.FlowDistinguisherMethod",
        "matchingPrecedence": {"type":"int32","always":true,"fill":1000},
        "priorityLevelConfiguration": {"type":"flowcontrol.v1beta3.PriorityLevelConfigurationReference","always":true},
        "rules": "[]flowcontrol.v1beta3.PolicyRulesWithSubjects",
      } },
      "flowcontrol.v1beta3.FlowSchemaStatus": { fields: {
        "conditions": {"type":"[]flowcontrol.v1beta3.FlowSchemaCondition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
      } },
      "flowcontrol.v1beta3.GroupSubject": { fields: {
        "name": {"type":"string","always":true},
      } },
      "flowcontrol.v1beta3.LimitResponse": { fields: {
        "queuing": "*flowcontrol.v1beta3.QueuingConfiguration",
        "type": {"type":"string","always":true},
      } },
      "flowcontrol.v1beta3.LimitedPriorityLevelConfiguration": { fields: {
        "borrowingLimitPercent": "*int32",
        "lendablePercent": {"type":"*int32","fill":0},
        "limitResponse": {"type":"flowcontrol.v1beta3.LimitResponse","always":true},
        "nominalConcurrencyShares": {"type":"int32","always":true,"fill":30},
      } },
      "flowcontrol.v1beta3.NonResourcePolicyRule": { fields: {
        "nonResourceURLs": {"type":"[]string","set":true,"always":true},
        "verbs": {"type":"[]string","set":true,"always":true},
      } },
      "flowcontrol.v1beta3.PolicyRulesWithSubjects": { fields: {
        "nonResourceRules": "[]flowcontrol.v1beta3.NonResourcePolicyRule",
        "resourceRules": "[]flowcontrol.v1beta3.ResourcePolicyRule",
        "subjects": {"type":"[]flowcontrol.v1beta3.Subject","always":true},
      } },
      "flowcontrol.v1beta3.PriorityLevelConfiguration": { fields: {
        "apiVersion": "string",
        "kind": "string",
        "metadata": {"type":"meta.v1.ObjectMeta","always":true},
        "spec": {"type":"flowcontrol.v1beta3.PriorityLevelConfigurationSpec","always":true},
        "status": {"type":"flowcontrol.v1beta3.PriorityLevelConfigurationStatus","always":true},
      } },
      "flowcontrol.v1beta3.PriorityLevelConfigurationCondition": { fields: {
        "lastTransitionTime": {"type":"time","always":true},
        "message": "string",
        "reason": "string",
        "status": "string",
        "type": "string",
      } },
      "flowcontrol.v1beta3.PriorityLevelConfigurationReference": { fields: {
        "name": {"type":"string","always":true},
      } },
      "flowcontrol.v1beta3.PriorityLevelConfigurationSpec": { fields: {
        "exempt": "*flowcontrol.v1beta3.ExemptPriorityLevelConfiguration",
        "limited": "*flowcontrol.v1beta3.LimitedPriorityLevelConfiguration",
        "type": {"type":"string","always":true},
      } },
      "flowcontrol.v1beta3.PriorityLevelConfigurationStatus": { fields: {
        "conditions": {"type":"[]flowcontrol.v1beta3.PriorityLevelConfigurationCondition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
      } },
      "flowcontrol.v1beta3.QueuingConfiguration": { fields: {
        "handSize": {"type":"int32","always":true,"fill":8},
        "queueLengthLimit": {"type":"int32","always":true,"fill":50},
        "queues": {"type":"int32","always":true,"fill":64},
      } },
      "flowcontrol.v1beta3.ResourcePolicyRule": { fields: {
        "apiGroups": {"type":"[]string","set":true,"always":true},
        "clusterScope": "boolean",
        "namespaces": {"type":"[]string","set":true,"always":true},
        "resources": {"type":"[]string","set":true,"always":true},
        "verbs": {"type":"[]string","set":true,"always":true},
      } },
      "flowcontrol.v1beta3.ServiceAccountSubject": { fields: {
        "name": {"type":"string","always":true},
        "namespace": {"type":"string","always":true},
      } },
      "flowcontrol.v1beta3.Subject": { fields: {
        "group": "*flowcontrol.v1beta3.GroupSubject",
        "kind": {"type":"string","always":true},
        "serviceAccount": "*flowcontrol.v1beta3.ServiceAccountSubject",
        "user": "*flowcontrol.v1beta3.UserSubject",
      } },
      "flowcontrol.v1beta3.UserSubject": { fields: {
        "name": {"type":"string","always":true},
      } },
    },
  },
  {
    minor: 30,
    lacks: [],
    resources: [
    ],
    structs: {
      "batch.v1.PodFailurePolicyOnExitCodesRequirement": { fields: {
        "containerName": {"type":"*string","always":true},
      } },
      "batch.v1.PodFailurePolicyRule": { fields: {
        "onExitCodes": {"type":"*batch.v1.PodFailurePolicyOnExitCodesRequirement","always":true},
        "onPodConditions": {"type":"[]batch.v1.PodFailurePolicyOnPodConditionsPattern","always":true},
      } },
      "coordination.v1.LeaseSpec": { fields: {
        "preferredHolder": null,
        "strategy": null,
      } },
      "core.v1.AzureDiskVolumeSource": { fields: {
        "readOnly": {"type":"*boolean","fill":false},
      } },
      "core.v1.ClaimSource": { fields: {
        "resourceClaimName": "*string",
        "resourceClaimTemplateName": "*string",
      } },
      "core.v1.ContainerStatus": { fields: {
        "allocatedResourcesStatus": null,
        "user": null,
      } },
      "core.v1.HostIP": { fields: {
        "ip": "string",
      } },
      "core.v1.NodeRuntimeHandlerFeatures": { fields: {
        "userNamespaces": null,
      } },
      "core.v1.NodeStatus": { fields: {
        "features": null,
      } },
      "core.v1.PodIP": { fields: {
        "ip": "string",
      } },
      "core.v1.PodResourceClaim": { fields: {
        "resourceClaimName": null,
        "resourceClaimTemplateName": null,
        "source": {"type":"core.v1.ClaimSource","always":true},
      } },
      "core.v1.PodSecurityContext": { fields: {
        "supplementalGroupsPolicy": null,
      } },
      "core.v1.ResourceClaim": { fields: {
        "request": null,
      } },
      "core.v1.Volume": { fields: {
        "image": null,
      } },
      "networking.v1.ServiceBackendPort": { fields: {
      } },
    },
  },
];

export const GATED: GateData = {
  "core.v1.PersistentVolumeClaim": {
    "spec.dataSourceRef.namespace": [30,31,32,33,34],
    "spec.volumeAttributesClassName": [30,31,32,33],
  },
  "core.v1.PodSpec": {
    "affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm.matchLabelKeys": [30],
    "affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm.mismatchLabelKeys": [30],
    "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution.matchLabelKeys": [30],
    "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution.mismatchLabelKeys": [30],
    "affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm.matchLabelKeys": [30],
    "affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm.mismatchLabelKeys": [30],
    "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.matchLabelKeys": [30],
    "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.mismatchLabelKeys": [30],
    "containers.resizePolicy": [30,31,32],
    "containers.resources.claims": [30,31,32,33],
    "containers.securityContext.procMount": [30,31,32],
    "containers.volumeMounts.recursiveReadOnly": [30],
    "hostUsers": [30,31,32],
    "initContainers.resizePolicy": [30,31,32],
    "initContainers.resources.claims": [30,31,32,33],
    "initContainers.securityContext.procMount": [30,31,32],
    "initContainers.volumeMounts.recursiveReadOnly": [30],
    "resourceClaims": [30,31,32,33],
    "volumes.projected.sources.clusterTrustBundle": [30,31,32,33,34],
    "securityContext.supplementalGroupsPolicy": [31,32],
    "volumes.image": [31,32,33,34],
    "resources": [32,33],
    "securityContext.seLinuxChangePolicy": [32],
    "containers.lifecycle.stopSignal": [33,34],
    "initContainers.lifecycle.stopSignal": [33,34],
    "containers.env.valueFrom.fileKeyRef": [34],
    "containers.restartPolicy": [34],
    "containers.restartPolicyRules": [34],
    "hostnameOverride": [34],
    "initContainers.env.valueFrom.fileKeyRef": [34],
    "initContainers.restartPolicy": [34],
    "initContainers.restartPolicyRules": [34],
    "volumes.projected.sources.podCertificate": [34],
  },
  "core.v1.Service": {
    "spec.trafficDistribution": [30],
  },
  "apps.v1.StatefulSet": {
    "spec.updateStrategy.rollingUpdate.maxUnavailable": [30,31,32,33,34],
  },
  "batch.v1.Job": {
    "spec.managedBy": [30,31],
    "spec.successPolicy": [30],
  },
  "apiextensions.v1.CustomResourceDefinition": {
    "spec.versions.selectableFields": [30],
  },
  "core.v1.PersistentVolume": {
    "spec.volumeAttributesClassName": [31,32,33],
  },
  "coordination.v1.Lease": {
    "spec.preferredHolder": [31,32,33,34],
    "spec.strategy": [31,32,33,34],
  },
  "autoscaling.v2.HorizontalPodAutoscaler": {
    "spec.behavior.scaleDown.tolerance": [33,34],
    "spec.behavior.scaleUp.tolerance": [33,34],
  },
  "storage.v1.CSIDriver": {
    "spec.nodeAllocatableUpdatePeriodSeconds": [33,34],
  },
  "discovery.v1.EndpointSlice": {
    "endpoints.hints.forNodes": [33],
  },
  "resource.v1.DeviceClass": {
    "spec.extendedResourceName": [34],
  },
  "resource.v1.ResourceClaim": {
    "spec.devices.requests.exactly.capacity": [34],
    "spec.devices.requests.firstAvailable.capacity": [34],
  },
  "resource.v1.ResourceClaimTemplate": {
    "spec.spec.devices.requests.exactly.capacity": [34],
    "spec.spec.devices.requests.firstAvailable.capacity": [34],
  },
  "resource.v1.ResourceSlice": {
    "spec.devices.allNodes": [34],
    "spec.devices.bindingConditions": [34],
    "spec.devices.bindingFailureConditions": [34],
    "spec.devices.capacity.requestPolicy": [34],
    "spec.devices.consumesCounters": [34],
    "spec.devices.nodeName": [34],
    "spec.devices.nodeSelector": [34],
    "spec.devices.taints": [34],
    "spec.perDeviceNodeSelection": [34],
    "spec.sharedCounters": [34],
  },
};
