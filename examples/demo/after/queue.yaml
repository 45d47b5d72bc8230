apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue
  namespace: storefront
spec:
  selector:
    matchLabels: { app: queue }
  template:
    metadata:
      labels: { app: queue }
    spec:
      containers:
        - name: queue
          image: redis:7.4.0
