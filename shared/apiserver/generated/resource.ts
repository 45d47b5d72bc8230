// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"DeviceClass","plural":"deviceclasses","singular":"deviceclass","struct":"resource.v1.DeviceClass"},
    {"version":"v1","kind":"ResourceClaim","plural":"resourceclaims","singular":"resourceclaim","namespaced":true,"status":true,"struct":"resource.v1.ResourceClaim"},
    {"version":"v1","kind":"ResourceClaimTemplate","plural":"resourceclaimtemplates","singular":"resourceclaimtemplate","namespaced":true,"struct":"resource.v1.ResourceClaimTemplate"},
    {"version":"v1","kind":"ResourceSlice","plural":"resourceslices","singular":"resourceslice","struct":"resource.v1.ResourceSlice"},
  ],
  structs: {
    "resource.v1.AllocatedDeviceStatus": { fields: {
      "conditions": {"type":"[]meta.v1.Condition","keys":["type"],"always":true},
      "data": "raw",
      "device": {"type":"string","default":"","always":true},
      "driver": {"type":"string","default":"","always":true},
      "networkData": "*resource.v1.NetworkDeviceData",
      "pool": {"type":"string","default":"","always":true},
      "shareID": "*string",
    } },
    "resource.v1.AllocationResult": { fields: {
      "allocationTimestamp": "time",
      "devices": {"type":"resource.v1.DeviceAllocationResult","always":true},
      "nodeSelector": "*core.v1.NodeSelector",
    } },
    "resource.v1.CELDeviceSelector": { fields: {
      "expression": {"type":"string","always":true},
    } },
    "resource.v1.CapacityRequestPolicy": { fields: {
      "default": {"type":"*quantity","always":true},
      "validRange": "*resource.v1.CapacityRequestPolicyRange",
      "validValues": "[]quantity",
    } },
    "resource.v1.CapacityRequestPolicyRange": { fields: {
      "max": "*quantity",
      "min": "*quantity",
      "step": "*quantity",
    } },
    "resource.v1.CapacityRequirements": { fields: {
      "requests": "{}quantity",
    } },
    "resource.v1.Counter": { fields: {
      "value": {"type":"quantity","always":true},
    } },
    "resource.v1.CounterSet": { fields: {
      "counters": "{}resource.v1.Counter",
      "name": {"type":"string","always":true},
    } },
    "resource.v1.Device": { fields: {
      "allNodes": "*boolean",
      "allowMultipleAllocations": "*boolean",
      "attributes": "{}resource.v1.DeviceAttribute",
      "bindingConditions": "[]string",
      "bindingFailureConditions": "[]string",
      "bindsToNode": "*boolean",
      "capacity": "{}resource.v1.DeviceCapacity",
      "consumesCounters": "[]resource.v1.DeviceCounterConsumption",
      "name": {"type":"string","always":true},
      "nodeName": "*string",
      "nodeSelector": "*core.v1.NodeSelector",
      "taints": "[]resource.v1.DeviceTaint",
    } },
    "resource.v1.DeviceAllocationConfiguration": { fields: {
      "opaque": "*resource.v1.OpaqueDeviceConfiguration",
      "requests": "[]string",
      "source": {"type":"string","always":true},
    } },
    "resource.v1.DeviceAllocationResult": { fields: {
      "config": "[]resource.v1.DeviceAllocationConfiguration",
      "results": "[]resource.v1.DeviceRequestAllocationResult",
    } },
    "resource.v1.DeviceAttribute": { fields: {
      "bool": "*boolean",
      "int": "*int64",
      "string": "*string",
      "version": "*string",
    } },
    "resource.v1.DeviceCapacity": { fields: {
      "requestPolicy": "*resource.v1.CapacityRequestPolicy",
      "value": {"type":"quantity","always":true},
    } },
    "resource.v1.DeviceClaim": { fields: {
      "config": "[]resource.v1.DeviceClaimConfiguration",
      "constraints": "[]resource.v1.DeviceConstraint",
      "requests": {"type":"[]resource.v1.DeviceRequest","always":true},
    } },
    "resource.v1.DeviceClaimConfiguration": { fields: {
      "opaque": "*resource.v1.OpaqueDeviceConfiguration",
      "requests": "[]string",
    } },
    "resource.v1.DeviceClass": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"resource.v1.DeviceClassSpec","always":true},
    } },
    "resource.v1.DeviceClassConfiguration": { fields: {
      "opaque": "*resource.v1.OpaqueDeviceConfiguration",
    } },
    "resource.v1.DeviceClassSpec": { fields: {
      "config": "[]resource.v1.DeviceClassConfiguration",
      "extendedResourceName": "*string",
      "selectors": "[]resource.v1.DeviceSelector",
    } },
    "resource.v1.DeviceConstraint": { fields: {
      "distinctAttribute": "*string",
      "matchAttribute": "*string",
      "requests": "[]string",
    } },
    "resource.v1.DeviceCounterConsumption": { fields: {
      "counterSet": {"type":"string","always":true},
      "counters": "{}resource.v1.Counter",
    } },
    "resource.v1.DeviceRequest": { fields: {
      "exactly": "*resource.v1.ExactDeviceRequest",
      "firstAvailable": "[]resource.v1.DeviceSubRequest",
      "name": {"type":"string","always":true},
    } },
    "resource.v1.DeviceRequestAllocationResult": { fields: {
      "adminAccess": "*boolean",
      "bindingConditions": "[]string",
      "bindingFailureConditions": "[]string",
      "consumedCapacity": "{}quantity",
      "device": {"type":"string","always":true},
      "driver": {"type":"string","always":true},
      "pool": {"type":"string","always":true},
      "request": {"type":"string","always":true},
      "shareID": "*string",
      "tolerations": "[]resource.v1.DeviceToleration",
    } },
    "resource.v1.DeviceSelector": { fields: {
      "cel": "*resource.v1.CELDeviceSelector",
    } },
    "resource.v1.DeviceSubRequest": { fields: {
      "allocationMode": {"type":"string","fill":"ExactCount"},
      "capacity": "*resource.v1.CapacityRequirements",
      "count": "int64",
      "deviceClassName": {"type":"string","always":true},
      "name": {"type":"string","always":true},
      "selectors": "[]resource.v1.DeviceSelector",
      "tolerations": "[]resource.v1.DeviceToleration",
    } },
    "resource.v1.DeviceTaint": { fields: {
      "effect": {"type":"string","always":true},
      "key": {"type":"string","always":true},
      "timeAdded": "time",
      "value": "string",
    } },
    "resource.v1.DeviceToleration": { fields: {
      "effect": "string",
      "key": "string",
      "operator": {"type":"string","fill":"Equal"},
      "tolerationSeconds": "*int64",
      "value": "string",
    } },
    "resource.v1.ExactDeviceRequest": { fields: {
      "adminAccess": "*boolean",
      "allocationMode": {"type":"string","fill":"ExactCount"},
      "capacity": "*resource.v1.CapacityRequirements",
      "count": "int64",
      "deviceClassName": {"type":"string","always":true},
      "selectors": "[]resource.v1.DeviceSelector",
      "tolerations": "[]resource.v1.DeviceToleration",
    } },
    "resource.v1.NetworkDeviceData": { fields: {
      "hardwareAddress": "string",
      "interfaceName": "string",
      "ips": "[]string",
    } },
    "resource.v1.OpaqueDeviceConfiguration": { fields: {
      "driver": {"type":"string","always":true},
      "parameters": {"type":"raw","always":true},
    } },
    "resource.v1.ResourceClaim": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"resource.v1.ResourceClaimSpec","always":true},
      "status": {"type":"resource.v1.ResourceClaimStatus","always":true},
    } },
    "resource.v1.ResourceClaimConsumerReference": { fields: {
      "apiGroup": "string",
      "name": {"type":"string","always":true},
      "resource": {"type":"string","always":true},
      "uid": {"type":"string","default":"","always":true},
    } },
    "resource.v1.ResourceClaimSpec": { fields: {
      "devices": {"type":"resource.v1.DeviceClaim","always":true},
    } },
    "resource.v1.ResourceClaimStatus": { fields: {
      "allocation": "*resource.v1.AllocationResult",
      "devices": {"type":"[]resource.v1.AllocatedDeviceStatus","keys":["device","driver","pool","shareID"]},
      "reservedFor": {"type":"[]resource.v1.ResourceClaimConsumerReference","keys":["uid"],"patchStrategy":["merge"],"patchMergeKey":"uid"},
    } },
    "resource.v1.ResourceClaimTemplate": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"resource.v1.ResourceClaimTemplateSpec","always":true},
    } },
    "resource.v1.ResourceClaimTemplateSpec": { fields: {
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"resource.v1.ResourceClaimSpec","always":true},
    } },
    "resource.v1.ResourcePool": { fields: {
      "generation": {"type":"int64","always":true},
      "name": {"type":"string","always":true},
      "resourceSliceCount": {"type":"int64","always":true},
    } },
    "resource.v1.ResourceSlice": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"resource.v1.ResourceSliceSpec","always":true},
    } },
    "resource.v1.ResourceSliceSpec": { fields: {
      "allNodes": "*boolean",
      "devices": {"type":"[]resource.v1.Device","always":true},
      "driver": {"type":"string","always":true},
      "nodeName": "*string",
      "nodeSelector": "*core.v1.NodeSelector",
      "perDeviceNodeSelection": "*boolean",
      "pool": {"type":"resource.v1.ResourcePool","always":true},
      "sharedCounters": "[]resource.v1.CounterSet",
    } },
  },
});
