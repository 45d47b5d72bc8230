apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: kites.example.com }
spec:
  group: example.com
  scope: Namespaced
  preserveUnknownFields: false
  names: { kind: Kite, listKind: KiteList, plural: kites, singular: kite, shortNames: [kt], categories: [toys] }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: { specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector }
      additionalPrinterColumns: [{ name: Size, type: integer, format: int32, jsonPath: .spec.size }]
      selectableFields: [{ jsonPath: .spec.color }]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            kind: { type: string }
            metadata: { type: object, properties: { name: { type: string, maxLength: 20 } } }
            spec:
              type: object
              x-kubernetes-map-type: granular
              oneOf: [{ required: [size] }, { properties: { color: { minLength: 1 } } }]
              properties:
                size: { type: integer, minimum: 1, default: 1 }
                color: { type: string, pattern: "^[a-z]+$", enum: [red, blue], nullable: true }
                port: { x-kubernetes-int-or-string: true, anyOf: [{ type: integer }, { type: string }] }
                notes: { type: object, additionalProperties: { type: string } }
                tags: { type: array, x-kubernetes-list-type: set, uniqueItems: false, items: { type: string } }
                template:
                  { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
                lines:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: { type: object, required: [name], properties: { name: { type: string } } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: boats.example.k8s.io, annotations: { api-approved.kubernetes.io: "unapproved, an example" } }
spec:
  group: example.k8s.io
  scope: Cluster
  names: { kind: Boat, plural: boats }
  conversion:
    strategy: Webhook
    webhook:
      { conversionReviewVersions: [v1], clientConfig: { service: { namespace: boats, name: convert, path: /convert } } }
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }
    - name: v1beta1
      served: false
      storage: false
      deprecated: true
      deprecationWarning: Use v1.
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1.metrics.example.com }
spec:
  group: metrics.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 1000
  caBundle: Y2VydA==
  insecureSkipTLSVerify: false
  service: { namespace: metrics, name: adapter, port: 8443 }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: full }
webhooks:
  - name: inject.example.com
    admissionReviewVersions: [v1, v2]
    sideEffects: None
    failurePolicy: Ignore
    matchPolicy: Exact
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 30
    clientConfig: { caBundle: Y2VydA==, service: { namespace: mesh, name: injector, path: /inject/pods, port: 8443 } }
    namespaceSelector: { matchLabels: { mesh: enabled } }
    objectSelector: { matchLabels: { inject: "true" } }
    matchConditions: [{ name: always, expression: "true" }]
    rules:
      [{ operations: [CREATE], apiGroups: ["*"], apiVersions: [v1], resources: [kites, "boats/*"], scope: Namespaced }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: minimal }
webhooks:
  - {
      name: check.example.com,
      admissionReviewVersions: [v1],
      sideEffects: None,
      clientConfig: { url: "https://check.invalid/review" },
    }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: full }
spec:
  failurePolicy: Ignore
  paramKind: { apiVersion: example.com/v1, kind: Limit }
  matchConstraints:
    matchPolicy: Exact
    resourceRules:
      [{ operations: [UPDATE], apiGroups: [example.com], apiVersions: [v1], resources: [kites], resourceNames: [big] }]
  variables: [{ name: small, expression: "true" }]
  validations: [{ expression: "true", message: Too big., reason: Invalid }]
  auditAnnotations: [{ key: size, valueExpression: "'big'" }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: full }
spec:
  policyName: sizes
  validationActions: [Deny, Audit]
  paramRef: { name: limit, namespace: shop, parameterNotFoundAction: Allow }
  matchResources: { namespaceSelector: { matchLabels: { team: shop } } }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: { name: full }
spec:
  matchingPrecedence: 10000
  priorityLevelConfiguration: { name: batch }
  distinguisherMethod: { type: ByUser }
  rules:
    - subjects:
        - { kind: ServiceAccount, serviceAccount: { namespace: shop, name: "*" } }
        - { kind: Group, group: { name: robots } }
      resourceRules: [{ verbs: [list], apiGroups: ["*"], resources: [pods], namespaces: [shop], clusterScope: false }]
      nonResourceRules: [{ verbs: ["*"], nonResourceURLs: [/metrics] }]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: { name: full }
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    lendablePercent: 100
    borrowingLimitPercent: 50
    limitResponse: { type: Queue, queuing: { queues: 8, handSize: 8, queueLengthLimit: 10 } }
