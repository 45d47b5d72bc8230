// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"ClusterRoleBinding","plural":"clusterrolebindings","singular":"clusterrolebinding","struct":"rbac.v1.ClusterRoleBinding"},
    {"version":"v1","kind":"ClusterRole","plural":"clusterroles","singular":"clusterrole","struct":"rbac.v1.ClusterRole"},
    {"version":"v1","kind":"RoleBinding","plural":"rolebindings","singular":"rolebinding","namespaced":true,"struct":"rbac.v1.RoleBinding"},
    {"version":"v1","kind":"Role","plural":"roles","singular":"role","namespaced":true,"struct":"rbac.v1.Role"},
  ],
  structs: {
    "rbac.v1.AggregationRule": { fields: {
      "clusterRoleSelectors": "[]meta.v1.LabelSelector",
    } },
    "rbac.v1.ClusterRole": { fields: {
      "aggregationRule": "*rbac.v1.AggregationRule",
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "rules": {"type":"[]rbac.v1.PolicyRule","always":true},
    } },
    "rbac.v1.ClusterRoleBinding": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "roleRef": {"type":"rbac.v1.RoleRef","always":true},
      "subjects": "[]rbac.v1.Subject",
    } },
    "rbac.v1.PolicyRule": { fields: {
      "apiGroups": "[]string",
      "nonResourceURLs": "[]string",
      "resourceNames": "[]string",
      "resources": "[]string",
      "verbs": {"type":"[]string","always":true},
    } },
    "rbac.v1.Role": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "rules": {"type":"[]rbac.v1.PolicyRule","always":true},
    } },
    "rbac.v1.RoleBinding": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "roleRef": {"type":"rbac.v1.RoleRef","always":true},
      "subjects": "[]rbac.v1.Subject",
    } },
    "rbac.v1.RoleRef": { atomic: true, fields: {
      "apiGroup": {"type":"string","always":true,"fill":"rbac.authorization.k8s.io"},
      "kind": {"type":"string","always":true},
      "name": {"type":"string","always":true},
    } },
    "rbac.v1.Subject": { atomic: true, fields: {
      "apiGroup": "string",
      "kind": {"type":"string","always":true},
      "name": {"type":"string","always":true},
      "namespace": "string",
    } },
  },
});
