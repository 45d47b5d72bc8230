// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"IngressClass","plural":"ingressclasses","singular":"ingressclass","struct":"networking.v1.IngressClass"},
    {"version":"v1","kind":"Ingress","plural":"ingresses","singular":"ingress","shortNames":["ing"],"namespaced":true,"status":true,"struct":"networking.v1.Ingress"},
    {"version":"v1","kind":"IPAddress","plural":"ipaddresses","singular":"ipaddress","shortNames":["ip"],"struct":"networking.v1.IPAddress"},
    {"version":"v1","kind":"NetworkPolicy","plural":"networkpolicies","singular":"networkpolicy","shortNames":["netpol"],"namespaced":true,"struct":"networking.v1.NetworkPolicy"},
    {"version":"v1","kind":"ServiceCIDR","plural":"servicecidrs","singular":"servicecidr","status":true,"struct":"networking.v1.ServiceCIDR"},
  ],
  structs: {
    "networking.v1.HTTPIngressPath": { fields: {
      "backend": {"type":"networking.v1.IngressBackend","always":true},
      "path": "string",
      "pathType": {"type":"*string","always":true},
    } },
    "networking.v1.HTTPIngressRuleValue": { fields: {
      "paths": {"type":"[]networking.v1.HTTPIngressPath","always":true},
    } },
    "networking.v1.IPAddress": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"networking.v1.IPAddressSpec","always":true},
    } },
    "networking.v1.IPAddressSpec": { fields: {
      "parentRef": "*networking.v1.ParentReference",
    } },
    "networking.v1.IPBlock": { fields: {
      "cidr": {"type":"string","always":true},
      "except": "[]string",
    } },
    "networking.v1.Ingress": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"networking.v1.IngressSpec","always":true},
      "status": {"type":"networking.v1.IngressStatus","always":true},
    } },
    "networking.v1.IngressBackend": { fields: {
      "resource": "*core.v1.TypedLocalObjectReference",
      "service": "*networking.v1.IngressServiceBackend",
    } },
    "networking.v1.IngressClass": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"networking.v1.IngressClassSpec","always":true},
    } },
    "networking.v1.IngressClassParametersReference": { fields: {
      "apiGroup": "*string",
      "kind": {"type":"string","always":true},
      "name": {"type":"string","always":true},
      "namespace": "*string",
      "scope": {"type":"*string","fill":"Cluster"},
    } },
    "networking.v1.IngressClassSpec": { fields: {
      "controller": "string",
      "parameters": "*networking.v1.IngressClassParametersReference",
    } },
    "networking.v1.IngressLoadBalancerIngress": { fields: {
      "hostname": "string",
      "ip": "string",
      "ports": "[]networking.v1.IngressPortStatus",
    } },
    "networking.v1.IngressLoadBalancerStatus": { fields: {
      "ingress": "[]networking.v1.IngressLoadBalancerIngress",
    } },
    "networking.v1.IngressPortStatus": { fields: {
      "error": "*string",
      "port": {"type":"int32","always":true},
      "protocol": {"type":"string","always":true},
    } },
    "networking.v1.IngressRule": { fields: {
      "host": "string",
      "http": "*networking.v1.HTTPIngressRuleValue",
    } },
    "networking.v1.IngressServiceBackend": { fields: {
      "name": {"type":"string","always":true},
      "port": {"type":"networking.v1.ServiceBackendPort","always":true},
    } },
    "networking.v1.IngressSpec": { fields: {
      "defaultBackend": "*networking.v1.IngressBackend",
      "ingressClassName": "*string",
      "rules": "[]networking.v1.IngressRule",
      "tls": "[]networking.v1.IngressTLS",
    } },
    "networking.v1.IngressStatus": { fields: {
      "loadBalancer": {"type":"networking.v1.IngressLoadBalancerStatus","always":true},
    } },
    "networking.v1.IngressTLS": { fields: {
      "hosts": "[]string",
      "secretName": "string",
    } },
    "networking.v1.NetworkPolicy": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"networking.v1.NetworkPolicySpec","always":true},
    } },
    "networking.v1.NetworkPolicyEgressRule": { fields: {
      "ports": "[]networking.v1.NetworkPolicyPort",
      "to": "[]networking.v1.NetworkPolicyPeer",
    } },
    "networking.v1.NetworkPolicyIngressRule": { fields: {
      "from": "[]networking.v1.NetworkPolicyPeer",
      "ports": "[]networking.v1.NetworkPolicyPort",
    } },
    "networking.v1.NetworkPolicyPeer": { fields: {
      "ipBlock": "*networking.v1.IPBlock",
      "namespaceSelector": "*meta.v1.LabelSelector",
      "podSelector": "*meta.v1.LabelSelector",
    } },
    "networking.v1.NetworkPolicyPort": { fields: {
      "endPort": "*int32",
      "port": "*intOrString",
      "protocol": {"type":"*string","fill":"TCP"},
    } },
    "networking.v1.NetworkPolicySpec": { fields: {
      "egress": "[]networking.v1.NetworkPolicyEgressRule",
      "ingress": "[]networking.v1.NetworkPolicyIngressRule",
      "podSelector": {"type":"meta.v1.LabelSelector","always":true},
      "policyTypes": "[]string",
    } },
    "networking.v1.ParentReference": { fields: {
      "group": "string",
      "name": "string",
      "namespace": "string",
      "resource": "string",
    } },
    "networking.v1.ServiceBackendPort": { atomic: true, fields: {
      "name": "string",
      "number": "int32",
    } },
    "networking.v1.ServiceCIDR": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"networking.v1.ServiceCIDRSpec","always":true},
      "status": {"type":"networking.v1.ServiceCIDRStatus","always":true},
    } },
    "networking.v1.ServiceCIDRSpec": { fields: {
      "cidrs": "[]string",
    } },
    "networking.v1.ServiceCIDRStatus": { fields: {
      "conditions": {"type":"[]meta.v1.Condition","keys":["type"],"patchStrategy":["merge"],"patchMergeKey":"type"},
    } },
  },
});
