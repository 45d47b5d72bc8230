apiVersion: v1
kind: Service
metadata: { name: minimal }
spec: { selector: { app: shop }, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: Service
metadata: { name: balanced }
spec:
  type: LoadBalancer
  selector: { app: shop }
  ports:
    - { name: http, port: 80, targetPort: http, nodePort: 30080, appProtocol: kubernetes.io/h2c }
    - { name: dns, port: 53, targetPort: 5353, protocol: UDP }
  externalIPs: [192.0.2.1]
  externalTrafficPolicy: Local
  internalTrafficPolicy: Local
  healthCheckNodePort: 30010
  trafficDistribution: PreferClose
  allocateLoadBalancerNodePorts: true
  loadBalancerClass: example.com/metal
  loadBalancerSourceRanges: [192.0.2.0/24]
  sessionAffinity: ClientIP
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } }
  ipFamilyPolicy: PreferDualStack
  ipFamilies: [IPv4]
---
apiVersion: v1
kind: Service
metadata: { name: headless }
spec: { type: ClusterIP, clusterIP: None, clusterIPs: [None], selector: { app: db }, ports: [{ port: 5432 }] }
---
apiVersion: v1
kind: Service
metadata: { name: alias }
spec: { type: ExternalName, externalName: db.example., ports: [{ port: 5432 }] }
---
apiVersion: v1
kind: Endpoints
metadata: { name: full }
subsets:
  - addresses: [{ ip: 10.0.0.2, hostname: b, nodeName: node-1 }, { ip: 10.0.0.1 }]
    notReadyAddresses: [{ ip: "2001:db8::1" }]
    ports: [{ name: http, port: 80, appProtocol: http }, { name: dns, port: 53, protocol: UDP }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: full, labels: { kubernetes.io/service-name: db }, annotations: { note: text } }
addressType: IPv4
endpoints: [{ addresses: [10.0.0.1], hostname: a, nodeName: node-1, conditions: { ready: true } }]
ports: [{ name: http, port: 80, protocol: TCP, appProtocol: http }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: full, annotations: { kubernetes.io/ingress.class: edge } }
spec:
  ingressClassName: edge
  defaultBackend: { resource: { apiGroup: example.com, kind: Bucket, name: assets } }
  tls: [{ hosts: ["*.shop.example"], secretName: shop-tls }]
  rules:
    - host: www.shop.example
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
          - {
              path: /api/.*,
              pathType: ImplementationSpecific,
              backend: { service: { name: api, port: { name: http } } },
            }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: full }
spec:
  controller: example.com/ingress
  parameters: { apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: edge }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: full }
spec:
  podSelector: { matchLabels: { app: shop } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{ podSelector: {}, namespaceSelector: { matchLabels: { team: edge } } }]
      ports: [{ port: http }]
  egress:
    - to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.1.0.0/16] } }]
      ports: [{ protocol: UDP, port: 53, endPort: 53 }]
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: { name: full }
spec: { cidrs: [10.200.0.0/24] }
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: { name: 10.201.0.1 }
spec: { parentRef: { group: example.com, resource: gateways, namespace: edge, name: main } }
