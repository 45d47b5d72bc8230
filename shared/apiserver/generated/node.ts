// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"RuntimeClass","plural":"runtimeclasses","singular":"runtimeclass","struct":"node.v1.RuntimeClass"},
  ],
  structs: {
    "node.v1.Overhead": { fields: {
      "podFixed": "{}quantity",
    } },
    "node.v1.RuntimeClass": { fields: {
      "apiVersion": "string",
      "handler": {"type":"string","always":true},
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "overhead": "*node.v1.Overhead",
      "scheduling": "*node.v1.Scheduling",
    } },
    "node.v1.Scheduling": { fields: {
      "nodeSelector": {"type":"{}string","atomic":true},
      "tolerations": "[]core.v1.Toleration",
    } },
  },
});
