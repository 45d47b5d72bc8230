// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"PodDisruptionBudget","plural":"poddisruptionbudgets","singular":"poddisruptionbudget","shortNames":["pdb"],"namespaced":true,"status":true,"struct":"policy.v1.PodDisruptionBudget"},
  ],
  structs: {
    "policy.v1.PodDisruptionBudget": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"policy.v1.PodDisruptionBudgetSpec","always":true},
      "status": {"type":"policy.v1.PodDisruptionBudgetStatus","always":true},
    } },
    "policy.v1.PodDisruptionBudgetSpec": { fields: {
      "maxUnavailable": "*intOrString",
      "minAvailable": "*intOrString",
      "selector": {"type":"*meta.v1.LabelSelector","patchStrategy":["replace"]},
      "unhealthyPodEvictionPolicy": "*string",
    } },
    "policy.v1.PodDisruptionBudgetStatus": { fields: {
      "conditions": {"type":"[]meta.v1.Condition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
      "currentHealthy": {"type":"int32","always":true},
      "desiredHealthy": {"type":"int32","always":true},
      "disruptedPods": "{}time",
      "disruptionsAllowed": {"type":"int32","always":true},
      "expectedPods": {"type":"int32","always":true},
      "observedGeneration": "int64",
    } },
  },
});
