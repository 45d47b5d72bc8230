import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/certificates.ts';

export const certificates: ApiGroup = { name: 'certificates.k8s.io', data, kinds: {} };
