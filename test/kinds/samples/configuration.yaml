apiVersion: v1
kind: ConfigMap
metadata: { name: full }
immutable: true
data: { color: red }
binaryData: { logo: AAEC }
---
apiVersion: v1
kind: Secret
metadata: { name: full }
type: kubernetes.io/tls
immutable: true
data: { tls.crt: Y2VydA==, tls.key: b2xk }
stringData: { tls.key: key }
---
apiVersion: v1
kind: Secret
metadata: { name: registry }
type: kubernetes.io/dockerconfigjson
stringData: { .dockerconfigjson: '{"auths":{}}' }
---
apiVersion: v1
kind: Secret
metadata: { name: login }
type: kubernetes.io/basic-auth
stringData: { username: admin }
---
apiVersion: v1
kind: Secret
metadata: { name: token, annotations: { kubernetes.io/service-account.name: shop } }
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: full }
automountServiceAccountToken: false
secrets: [{ name: token, namespace: shop }]
imagePullSecrets: [{ name: registry }]
---
apiVersion: v1
kind: Namespace
metadata:
  name: full
  labels: { pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn-version: v1.30 }
spec: { finalizers: [example.com/hold] }
---
apiVersion: v1
kind: LimitRange
metadata: { name: full }
spec:
  limits:
    - {
        type: Container,
        min: { cpu: 100m },
        defaultRequest: { cpu: 200m },
        default: { cpu: 1 },
        max: { cpu: 1, memory: 1Gi },
        maxLimitRequestRatio: { cpu: 10 },
      }
    - { type: Pod, max: { cpu: 4 } }
    - { type: PersistentVolumeClaim, min: { storage: 1Gi } }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: full }
spec:
  hard: { pods: 10, requests.cpu: "2.0", count/jobs.batch: 5 }
  scopes: [NotTerminating]
  scopeSelector: { matchExpressions: [{ scopeName: PriorityClass, operator: In, values: [high] }] }
---
apiVersion: v1
kind: Node
metadata: { name: full }
spec:
  {
    podCIDR: 10.1.0.0/24,
    providerID: "metal://1",
    unschedulable: true,
    taints: [{ key: dedicated, value: shop, effect: NoSchedule }],
  }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: "shop:reader" }
rules: [{ apiGroups: [""], resources: [pods], resourceNames: [web], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: full }
aggregationRule: { clusterRoleSelectors: [{ matchLabels: { aggregate: shop } }] }
rules: [{ nonResourceURLs: [/metrics], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: full }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader }
subjects: [{ kind: ServiceAccount, name: shop }, { kind: User, name: "oidc:dev", apiGroup: rbac.authorization.k8s.io }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: full }
roleRef: { kind: ClusterRole, name: reader }
subjects: [{ kind: ServiceAccount, name: shop, namespace: shop, apiGroup: "" }, { kind: Group, name: devs }]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: full }
value: 1000000000
preemptionPolicy: Never
description: Goes first.
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: full }
handler: runsc
overhead: { podFixed: { cpu: "0.25" } }
scheduling: { nodeSelector: { sandbox: "true" }, tolerations: [{ key: sandbox, operator: Exists }] }
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: { name: full }
spec:
  {
    holderIdentity: web-0,
    leaseDurationSeconds: 15,
    leaseTransitions: 1,
    renewTime: "2026-01-01T02:00:00.123456+02:00",
  }
