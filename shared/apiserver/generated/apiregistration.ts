// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"APIService","plural":"apiservices","singular":"apiservice","categories":["api-extensions"],"status":true,"struct":"apiregistration.v1.APIService"},
  ],
  structs: {
    "apiregistration.v1.APIService": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"apiregistration.v1.APIServiceSpec","always":true},
      "status": {"type":"apiregistration.v1.APIServiceStatus","always":true},
    } },
    "apiregistration.v1.APIServiceCondition": { fields: {
      "lastTransitionTime": {"type":"time","always":true},
      "message": "string",
      "reason": "string",
      "status": {"type":"string","always":true},
      "type": {"type":"string","default":"","always":true},
    } },
    "apiregistration.v1.APIServiceSpec": { fields: {
      "caBundle": "bytes",
      "group": "string",
      "groupPriorityMinimum": {"type":"int32","always":true},
      "insecureSkipTLSVerify": "boolean",
      "service": "*apiregistration.v1.ServiceReference",
      "version": "string",
      "versionPriority": {"type":"int32","always":true},
    } },
    "apiregistration.v1.APIServiceStatus": { fields: {
      "conditions": {"type":"[]apiregistration.v1.APIServiceCondition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
    } },
    "apiregistration.v1.ServiceReference": { fields: {
      "name": "string",
      "namespace": "string",
      "port": {"type":"*int32","fill":443},
    } },
  },
});
