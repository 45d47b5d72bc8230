// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"Lease","plural":"leases","singular":"lease","namespaced":true,"struct":"coordination.v1.Lease"},
  ],
  structs: {
    "coordination.v1.Lease": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"coordination.v1.LeaseSpec","always":true},
    } },
    "coordination.v1.LeaseSpec": { fields: {
      "acquireTime": "microTime",
      "holderIdentity": "*string",
      "leaseDurationSeconds": "*int32",
      "leaseTransitions": "*int32",
      "preferredHolder": "*string",
      "renewTime": "microTime",
      "strategy": "*string",
    } },
  },
});
