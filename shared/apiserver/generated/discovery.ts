// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"EndpointSlice","plural":"endpointslices","singular":"endpointslice","namespaced":true,"struct":"discovery.v1.EndpointSlice"},
  ],
  structs: {
    "discovery.v1.Endpoint": { fields: {
      "addresses": {"type":"[]string","set":true,"always":true},
      "conditions": {"type":"discovery.v1.EndpointConditions","always":true},
      "deprecatedTopology": "{}string",
      "hints": "*discovery.v1.EndpointHints",
      "hostname": "*string",
      "nodeName": "*string",
      "targetRef": "*core.v1.ObjectReference",
      "zone": "*string",
    } },
    "discovery.v1.EndpointConditions": { fields: {
      "ready": "*boolean",
      "serving": "*boolean",
      "terminating": "*boolean",
    } },
    "discovery.v1.EndpointHints": { fields: {
      "forNodes": "[]discovery.v1.ForNode",
      "forZones": "[]discovery.v1.ForZone",
    } },
    "discovery.v1.EndpointPort": { atomic: true, fields: {
      "appProtocol": "*string",
      "name": {"type":"*string","fill":""},
      "port": "*int32",
      "protocol": {"type":"*string","fill":"TCP"},
    } },
    "discovery.v1.EndpointSlice": { fields: {
      "addressType": {"type":"string","always":true},
      "apiVersion": "string",
      "endpoints": {"type":"[]discovery.v1.Endpoint","always":true},
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "ports": {"type":"[]discovery.v1.EndpointPort","always":true},
    } },
    "discovery.v1.ForNode": { fields: {
      "name": {"type":"string","always":true},
    } },
    "discovery.v1.ForZone": { fields: {
      "name": {"type":"string","always":true},
    } },
  },
});
