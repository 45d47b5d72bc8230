apiVersion: v1
kind: Namespace
metadata:
  name: fieldgate
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fieldgate-sync
  namespace: fieldgate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fieldgate-sync
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fieldgate-sync
subjects:
- kind: ServiceAccount
  name: fieldgate-sync
  namespace: fieldgate
