// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"CSIDriver","plural":"csidrivers","singular":"csidriver","struct":"storage.v1.CSIDriver"},
    {"version":"v1","kind":"CSINode","plural":"csinodes","singular":"csinode","struct":"storage.v1.CSINode"},
    {"version":"v1","kind":"CSIStorageCapacity","plural":"csistoragecapacities","singular":"csistoragecapacity","namespaced":true,"struct":"storage.v1.CSIStorageCapacity"},
    {"version":"v1","kind":"StorageClass","plural":"storageclasses","singular":"storageclass","shortNames":["sc"],"struct":"storage.v1.StorageClass"},
    {"version":"v1","kind":"VolumeAttachment","plural":"volumeattachments","singular":"volumeattachment","status":true,"struct":"storage.v1.VolumeAttachment"},
    {"version":"v1","kind":"VolumeAttributesClass","plural":"volumeattributesclasses","singular":"volumeattributesclass","shortNames":["vac"],"struct":"storage.v1.VolumeAttributesClass"},
  ],
  structs: {
    "storage.v1.CSIDriver": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"storage.v1.CSIDriverSpec","always":true},
    } },
    "storage.v1.CSIDriverSpec": { fields: {
      "attachRequired": {"type":"*boolean","fill":true},
      "fsGroupPolicy": {"type":"*string","fill":"ReadWriteOnceWithFSType"},
      "nodeAllocatableUpdatePeriodSeconds": "*int64",
      "podInfoOnMount": {"type":"*boolean","fill":false},
      "requiresRepublish": {"type":"*boolean","fill":false},
      "seLinuxMount": {"type":"*boolean","fill":false},
      "storageCapacity": {"type":"*boolean","fill":false},
      "tokenRequests": "[]storage.v1.TokenRequest",
      "volumeLifecycleModes": {"type":"[]string","set":true,"fill":["Persistent"]},
    } },
    "storage.v1.CSINode": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"storage.v1.CSINodeSpec","always":true},
    } },
    "storage.v1.CSINodeDriver": { fields: {
      "allocatable": "*storage.v1.VolumeNodeResources",
      "name": {"type":"string","default":"","always":true},
      "nodeID": {"type":"string","always":true},
      "topologyKeys": {"type":"[]string","always":true},
    } },
    "storage.v1.CSINodeSpec": { fields: {
      "drivers": {"type":"[]storage.v1.CSINodeDriver","keys":["name"],"patchStrategy":["merge"],"patchMergeKey":"name","always":true},
    } },
    "storage.v1.CSIStorageCapacity": { fields: {
      "apiVersion": "string",
      "capacity": "*quantity",
      "kind": "string",
      "maximumVolumeSize": "*quantity",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "nodeTopology": "*meta.v1.LabelSelector",
      "storageClassName": {"type":"string","always":true},
    } },
    "storage.v1.StorageClass": { fields: {
      "allowVolumeExpansion": "*boolean",
      "allowedTopologies": "[]core.v1.TopologySelectorTerm",
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "mountOptions": "[]string",
      "parameters": "{}string",
      "provisioner": {"type":"string","always":true},
      "reclaimPolicy": {"type":"*string","fill":"Delete"},
      "volumeBindingMode": {"type":"*string","fill":"Immediate"},
    } },
    "storage.v1.TokenRequest": { fields: {
      "audience": {"type":"string","always":true},
      "expirationSeconds": "*int64",
    } },
    "storage.v1.VolumeAttachment": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"storage.v1.VolumeAttachmentSpec","always":true},
      "status": {"type":"storage.v1.VolumeAttachmentStatus","always":true},
    } },
    "storage.v1.VolumeAttachmentSource": { fields: {
      "inlineVolumeSpec": "*core.v1.PersistentVolumeSpec",
      "persistentVolumeName": "*string",
    } },
    "storage.v1.VolumeAttachmentSpec": { fields: {
      "attacher": {"type":"string","always":true},
      "nodeName": {"type":"string","always":true},
      "source": {"type":"storage.v1.VolumeAttachmentSource","always":true},
    } },
    "storage.v1.VolumeAttachmentStatus": { fields: {
      "attachError": "*storage.v1.VolumeError",
      "attached": {"type":"boolean","always":true},
      "attachmentMetadata": "{}string",
      "detachError": "*storage.v1.VolumeError",
    } },
    "storage.v1.VolumeAttributesClass": { fields: {
      "apiVersion": "string",
      "driverName": {"type":"string","always":true},
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "parameters": "{}string",
    } },
    "storage.v1.VolumeError": { fields: {
      "errorCode": "*int32",
      "message": "string",
      "time": {"type":"time","always":true},
    } },
    "storage.v1.VolumeNodeResources": { fields: {
      "count": "*int32",
    } },
  },
});
