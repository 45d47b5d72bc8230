// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"Event","plural":"events","singular":"event","shortNames":["ev"],"namespaced":true,"struct":"events.v1.Event"},
  ],
  structs: {
    "events.v1.Event": { fields: {
      "action": "string",
      "apiVersion": "string",
      "deprecatedCount": "int32",
      "deprecatedFirstTimestamp": {"type":"time","always":true},
      "deprecatedLastTimestamp": {"type":"time","always":true},
      "deprecatedSource": {"type":"core.v1.EventSource","always":true},
      "eventTime": {"type":"microTime","always":true},
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "note": "string",
      "reason": "string",
      "regarding": {"type":"core.v1.ObjectReference","always":true},
      "related": "*core.v1.ObjectReference",
      "reportingController": "string",
      "reportingInstance": "string",
      "series": "*events.v1.EventSeries",
      "type": "string",
    } },
    "events.v1.EventSeries": { fields: {
      "count": {"type":"int32","always":true},
      "lastObservedTime": {"type":"microTime","always":true},
    } },
  },
});
