apiVersion: v1
kind: ConfigMap
metadata:
  name: fieldgate-kubeconfig
  namespace: fieldgate
data:
  # kubectl reads the token file again as the kubelet renews it.
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: here
    clusters:
    - name: here
      cluster:
        server: https://kubernetes.default.svc
        certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    users:
    - name: fieldgate-sync
      user:
        tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    contexts:
    - name: here
      context: { cluster: here, user: fieldgate-sync }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fieldgate-sync
  namespace: fieldgate
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: fieldgate-sync }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fieldgate-sync }
    spec:
      serviceAccountName: fieldgate-sync
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
      - name: sync
        # Set the image, the server and the cluster's name.
        image: registry.example.com/fieldgate:0.3.0
        args:
        - sync
        - --watch
        - --kubeconfig=/etc/fieldgate/kubeconfig
        - --server=https://fieldgate.example.com
        - --cluster=prod
        env:
        - name: FIELDGATE_TOKEN
          valueFrom:
            secretKeyRef: { name: fieldgate-token, key: token }
        resources:
          requests: { cpu: 50m, memory: 192Mi }
          limits: { memory: 512Mi }
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: { drop: [ALL] }
        volumeMounts:
        - { name: kubeconfig, mountPath: /etc/fieldgate, readOnly: true }
        - { name: tmp, mountPath: /tmp }
      volumes:
      - name: kubeconfig
        configMap: { name: fieldgate-kubeconfig }
      # Holds the socket through which sync talks to kubectl.
      - name: tmp
        emptyDir: { medium: Memory, sizeLimit: 1Mi }
