// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"PriorityClass","plural":"priorityclasses","singular":"priorityclass","shortNames":["pc"],"struct":"scheduling.v1.PriorityClass"},
  ],
  structs: {
    "scheduling.v1.PriorityClass": { fields: {
      "apiVersion": "string",
      "description": "string",
      "globalDefault": "boolean",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "preemptionPolicy": {"type":"*string","fill":"PreemptLowerPriority"},
      "value": {"type":"int32","always":true},
    } },
  },
});
