apiVersion: v1
kind: PodTemplate
metadata: { name: containers }
template:
  metadata:
    labels: { app: shop }
    annotations: { example.com/note: text, container.apparmor.security.beta.kubernetes.io/setup: runtime/default }
  spec:
    resourceClaims:
      - { name: gpu, resourceClaimName: shared-gpu }
      - { name: fpga, resourceClaimTemplateName: fpga }
    volumes:
      - { name: scratch }
      - { name: disk, persistentVolumeClaim: { claimName: disk } }
    initContainers:
      - { name: setup, image: "registry.example:5000/tools/setup", command: [sh] }
      - name: sidecar
        image: proxy:latest
        restartPolicy: Always
        startupProbe: { grpc: { port: 9000 } }
        ports: [{ containerPort: 9000 }]
    containers:
      - name: web
        image: shop/web:1.2
        imagePullPolicy: Never
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
          - { name: http, containerPort: 8080, hostPort: 80, hostIP: 10.0.0.1 }
          - { name: dns, containerPort: 53, protocol: UDP }
        env:
          - { name: MODE, value: live }
          - { name: POD, valueFrom: { fieldRef: { apiVersion: v1, fieldPath: metadata.name } } }
          - { name: APP, valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } } }
          - { name: CPUS, valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: 1m } } }
          - { name: HEAP, valueFrom: { resourceFieldRef: { resource: requests.memory, divisor: 1Mi } } }
          - { name: COLOR, valueFrom: { configMapKeyRef: { name: settings, key: color, optional: true } } }
          - { name: TOKEN, valueFrom: { secretKeyRef: { name: keys, key: token } } }
        envFrom:
          - { prefix: APP_, configMapRef: { name: settings } }
          - { secretRef: { name: keys } }
        resources:
          requests: { cpu: "0.5", memory: 1024Mi, example.com/dongle: 1, hugepages-2Mi: 4Mi }
          limits: { cpu: 1, memory: 1.5Gi, example.com/dongle: 1, hugepages-2Mi: 4Mi }
          claims: [{ name: gpu, request: main }]
        resizePolicy: [{ resourceName: cpu, restartPolicy: RestartContainer }]
        volumeMounts:
          - { name: scratch, mountPath: /tmp, subPath: web, mountPropagation: HostToContainer }
          - { name: scratch, mountPath: /logs, subPathExpr: $(POD), readOnly: true, recursiveReadOnly: Enabled }
        volumeDevices: [{ name: disk, devicePath: /dev/disk }]
        livenessProbe:
          httpGet: { path: /healthz, port: http, scheme: HTTPS, httpHeaders: [{ name: X-Probe, value: live }] }
          initialDelaySeconds: 3
          timeoutSeconds: 2
          periodSeconds: 5
          successThreshold: 1
          failureThreshold: 2
          terminationGracePeriodSeconds: 5
        readinessProbe: { tcpSocket: { port: 8080 }, successThreshold: 2 }
        lifecycle:
          postStart: { exec: { command: [warm] } }
          preStop: { sleep: { seconds: 30 } }
        securityContext:
          runAsUser: 1000
          runAsGroup: 1000
          privileged: false
          allowPrivilegeEscalation: false
          procMount: Default
          capabilities: { drop: [ALL], add: [NET_BIND_SERVICE] }
          seccompProfile: { type: Localhost, localhostProfile: profiles/web.json }
          appArmorProfile: { type: Localhost, localhostProfile: web }
---
apiVersion: v1
kind: PodTemplate
metadata: { name: placement }
template:
  spec:
    containers: [{ name: web, image: web, ports: [{ containerPort: 80, hostPort: 80 }] }]
    os: { name: linux }
    hostNetwork: true
    hostPID: false
    hostUsers: true
    shareProcessNamespace: true
    restartPolicy: OnFailure
    activeDeadlineSeconds: 600
    terminationGracePeriodSeconds: 10
    serviceAccountName: shop
    imagePullSecrets: [{ name: registry }]
    nodeName: node-1
    priorityClassName: high
    preemptionPolicy: Never
    runtimeClassName: sandbox
    schedulerName: packer
    overhead: { cpu: 10m }
    resources: { limits: { cpu: 2, memory: 1Gi }, requests: { cpu: 1 } }
    hostname: web
    subdomain: shop
    hostAliases: [{ ip: 10.0.0.9, hostnames: [db.example] }]
    dnsPolicy: None
    dnsConfig: { nameservers: [10.0.0.10], searches: [_tcp.shop.example.], options: [{ name: ndots, value: "2" }] }
    readinessGates: [{ conditionType: example.com/ready }]
    schedulingGates: [{ name: example.com/quota }]
    nodeSelector: { disk: ssd }
    securityContext:
      runAsUser: 1
      runAsGroup: 1
      fsGroup: 1
      fsGroupChangePolicy: OnRootMismatch
      supplementalGroups: [2]
      supplementalGroupsPolicy: Strict
      seLinuxChangePolicy: Recursive
      seccompProfile: { type: RuntimeDefault }
      appArmorProfile: { type: Unconfined }
      sysctls: [{ name: kernel.shm_rmid_forced, value: "1" }]
    tolerations:
      - { operator: Exists }
      - { key: dedicated, operator: Equal, value: shop, effect: NoExecute, tolerationSeconds: 60 }
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: zone
        whenUnsatisfiable: DoNotSchedule
        minDomains: 2
        nodeAffinityPolicy: Honor
        nodeTaintsPolicy: Ignore
        matchLabelKeys: [revision]
        labelSelector: { matchLabels: { app: shop } }
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{ key: zone, operator: In, values: [a] }, { key: cores, operator: Gt, values: ["4"] }]
              matchFields: [{ key: metadata.name, operator: NotIn, values: [node-2] }]
        preferredDuringSchedulingIgnoredDuringExecution:
          - { weight: 100, preference: { matchExpressions: [{ key: spot, operator: NotIn, values: [always] }] } }
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: zone
            namespaces: [shop]
            namespaceSelector: { matchLabels: { team: shop } }
            labelSelector: { matchExpressions: [{ key: app, operator: In, values: [cache] }] }
            matchLabelKeys: [revision]
            mismatchLabelKeys: [tenant]
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {
              weight: 1,
              podAffinityTerm:
                { topologyKey: host, labelSelector: { matchExpressions: [{ key: app, operator: Exists }] } },
            }
---
apiVersion: v1
kind: PodTemplate
metadata: { name: volumes }
template:
  spec:
    containers: [{ name: web, image: web }]
    volumes:
      - { name: cache, emptyDir: { medium: Memory, sizeLimit: 0.5Gi } }
      - { name: host, hostPath: { path: /var/log, type: Directory } }
      - { name: share, nfs: { server: files.example, path: /export } }
      - {
          name: keys,
          secret: { secretName: keys, defaultMode: 511, items: [{ key: token, path: auth/token, mode: 256 }] },
        }
      - { name: settings, configMap: { name: settings, items: [{ key: color, path: color }] } }
      - { name: vault, csi: { driver: secrets.example.com, nodePublishSecretRef: { name: login } } }
      - name: about
        downwardAPI:
          items:
            - { path: labels, mode: 256, fieldRef: { fieldPath: metadata.labels } }
            - { path: cpus, resourceFieldRef: { containerName: web, resource: limits.cpu } }
      - name: all
        projected:
          defaultMode: 256
          sources:
            - serviceAccountToken: { path: token, expirationSeconds: 600 }
            - secret: { name: keys, items: [{ key: a, path: a }] }
            - configMap: { name: settings, items: [{ key: b, path: b }] }
            - downwardAPI: { items: [{ path: name, fieldRef: { fieldPath: metadata.name } }] }
      - name: work
        ephemeral:
          volumeClaimTemplate:
            metadata: { labels: { app: shop } }
            spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
      - { name: ebs, awsElasticBlockStore: { volumeID: vol-1 } }
      - { name: gce, gcePersistentDisk: { pdName: disk } }
      - { name: files, azureFile: { secretName: login, shareName: files } }
      - { name: ceph, cephfs: { monitors: [mon] } }
      - { name: block, rbd: { monitors: [mon], image: disk } }
---
apiVersion: v1
kind: Pod
metadata: { name: full }
spec:
  hostNetwork: true
  activeDeadlineSeconds: 60
  tolerations: [{ key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5 }]
  initContainers: [{ name: setup, image: "setup:1", resources: { limits: { cpu: 1, memory: 1Gi } } }]
  containers:
    - name: web
      image: web:1
      env: [{ name: MODE, value: live }]
      ports: [{ containerPort: 80 }]
      resources: { limits: { cpu: 1, memory: 1Gi }, requests: { cpu: 1000m } }
---
apiVersion: v1
kind: Pod
metadata: { name: waiting }
spec:
  schedulingGates: [{ name: quota }]
  nodeSelector: { disk: ssd }
  containers: [{ name: web, image: web }]
