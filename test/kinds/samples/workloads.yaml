apiVersion: apps/v1
kind: Deployment
metadata: { name: minimal }
spec:
  selector: { matchLabels: { app: shop } }
  template:
    metadata: { labels: { app: shop } }
    spec: { containers: [{ name: web, image: "web:1" }] }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: full
  generateName: full-
  labels: { example.com/team: shop }
  annotations: { Example.com/Note: text }
  finalizers: [example.com/hold]
  ownerReferences: [{ apiVersion: example.com/v1, kind: Shop, name: shop, uid: "1", controller: true }]
spec:
  replicas: 3
  paused: true
  minReadySeconds: 5
  progressDeadlineSeconds: 6
  revisionHistoryLimit: 2
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 1, maxUnavailable: 0% } }
  selector: { matchExpressions: [{ key: app, operator: In, values: [shop] }, { key: old, operator: DoesNotExist }] }
  template:
    metadata: { labels: { app: shop } }
    spec: { restartPolicy: Always, serviceAccount: shop, containers: [{ name: web, image: "web:1" }] }
status: { replicas: 3 }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: full }
spec:
  minReadySeconds: 5
  revisionHistoryLimit: 2
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 10%, maxUnavailable: 0 } }
  selector: { matchLabels: { app: shop } }
  template:
    metadata: { labels: { app: shop } }
    spec: { containers: [{ name: web, image: "web:1" }] }
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: { name: full }
spec:
  replicas: 2
  minReadySeconds: 5
  selector: { matchLabels: { app: shop } }
  template:
    metadata: { labels: { app: shop } }
    spec: { containers: [{ name: web, image: "web:1" }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: full }
spec:
  replicas: 2
  serviceName: db
  minReadySeconds: 5
  revisionHistoryLimit: 2
  ordinals: { start: 1 }
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete, whenScaled: Retain }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1, maxUnavailable: 1 } }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      volumes: [{ name: settings, configMap: { name: db } }]
      containers: [{ name: db, image: "db:1", volumeMounts: [{ name: data, mountPath: /data }] }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: { name: full }
revision: 1
data: { spec: { size: 1 } }
---
apiVersion: v1
kind: ReplicationController
metadata: { name: full }
spec:
  replicas: 2
  selector: { app: shop }
  template:
    metadata: { labels: { app: shop } }
    spec: { containers: [{ name: web, image: "web:1" }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: minimal, labels: { app: report } }
spec:
  template:
    metadata: { labels: { app: report } }
    spec: { restartPolicy: OnFailure, containers: [{ name: main, image: "report:1" }] }
---
apiVersion: batch/v1
kind: Job
metadata: { name: full }
spec:
  suspend: true
  parallelism: 2
  completions: 4
  completionMode: Indexed
  backoffLimit: 3
  backoffLimitPerIndex: 1
  maxFailedIndexes: 4
  activeDeadlineSeconds: 60
  ttlSecondsAfterFinished: 60
  managedBy: example.com/queue
  podReplacementPolicy: Failed
  successPolicy: { rules: [{ succeededIndexes: "0,2-3", succeededCount: 3 }] }
  podFailurePolicy:
    rules:
      - { action: FailIndex, onExitCodes: { containerName: main, operator: In, values: [1, 2] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: "True" }] }
  manualSelector: true
  selector: { matchLabels: { app: report } }
  template:
    metadata: { labels: { app: report, tier: batch } }
    spec: { restartPolicy: Never, nodeSelector: { disk: ssd }, containers: [{ name: main, image: "report:1" }] }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: full }
spec:
  schedule: "*/15 1-5,22 ? JAN-mar mon"
  timeZone: Europe/Paris
  suspend: true
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: { labels: { app: report } }
    spec:
      backoffLimit: 1
      manualSelector: false
      template:
        spec: { restartPolicy: Never, containers: [{ name: main, image: "report:1" }] }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: full }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 2
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } } }
    - {
        type: ContainerResource,
        containerResource: { name: memory, container: web, target: { type: AverageValue, averageValue: 0.5Gi } },
      }
    - { type: Pods, pods: { metric: { name: requests }, target: { type: AverageValue, averageValue: 1k } } }
    - {
        type: External,
        external:
          { metric: { name: queue, selector: { matchLabels: { queue: jobs } } }, target: { type: Value, value: 30 } },
      }
    - {
        type: Object,
        object:
          {
            describedObject: { apiVersion: v1, kind: Service, name: web },
            metric: { name: hits },
            target: { type: Value, value: 10 },
          },
      }
  behavior:
    scaleUp:
      {
        stabilizationWindowSeconds: 30,
        selectPolicy: Min,
        tolerance: 0.1,
        policies: [{ type: Pods, value: 1, periodSeconds: 60 }],
      }
    scaleDown: { stabilizationWindowSeconds: 3600 }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: older }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  maxReplicas: 5
  targetCPUUtilizationPercentage: 60
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: full }
spec: { minAvailable: 50%, selector: { matchLabels: { app: shop } }, unhealthyPodEvictionPolicy: AlwaysAllow }
