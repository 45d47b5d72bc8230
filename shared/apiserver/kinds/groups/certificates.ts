import type { ApiGroup } from '../behaviour.ts';
import { requireFields } from '../../validation/checks.ts';
import { pathSegment } from '../../validation/formats.ts';
import data from '../../generated/certificates.ts';

export const certificates: ApiGroup = {
  name: 'certificates.k8s.io',
  data,
  kinds: {
    CertificateSigningRequest: {
      name: pathSegment,
      // An update cannot change the request, and is not refused for trying.
      prepare: (request, old) => (old?.spec ? { ...request, spec: old.spec } : request),
      check(request) {
        requireFields(request.get('spec'), 'request', 'signerName', 'usages');
        request.get('spec', 'expirationSeconds').ifSet()?.atLeast(600);
      },
    },
  },
};
