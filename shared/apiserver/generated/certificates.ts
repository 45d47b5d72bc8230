// Generated from kube-apiserver v1.34.3 by `npm run generate:schemas`. Do not edit.
import type { GroupData } from '../schema/type-data.ts';

export default (): GroupData => ({
  resources: [
    {"version":"v1","kind":"CertificateSigningRequest","plural":"certificatesigningrequests","singular":"certificatesigningrequest","shortNames":["csr"],"status":true,"struct":"certificates.v1.CertificateSigningRequest"},
  ],
  structs: {
    "certificates.v1.CertificateSigningRequest": { fields: {
      "apiVersion": "string",
      "kind": "string",
      "metadata": {"type":"meta.v1.ObjectMeta","always":true},
      "spec": {"type":"certificates.v1.CertificateSigningRequestSpec","always":true},
      "status": {"type":"certificates.v1.CertificateSigningRequestStatus","always":true},
    } },
    "certificates.v1.CertificateSigningRequestCondition": { fields: {
      "lastTransitionTime": {"type":"time","always":true},
      "lastUpdateTime": {"type":"time","always":true},
      "message": "string",
      "reason": "string",
      "status": {"type":"string","always":true},
      "type": {"type":"string","default":"","always":true},
    } },
    "certificates.v1.CertificateSigningRequestSpec": { fields: {
      "expirationSeconds": "*int32",
      "extra": "{}[]string",
      "groups": "[]string",
      "request": {"type":"bytes","always":true},
      "signerName": {"type":"string","always":true},
      "uid": "string",
      "usages": "[]string",
      "username": "string",
    } },
    "certificates.v1.CertificateSigningRequestStatus": { fields: {
      "certificate": "bytes",
      "conditions": {"type":"[]certificates.v1.CertificateSigningRequestCondition","keys":["type"]},
    } },
  },
});
