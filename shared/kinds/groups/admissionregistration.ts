import type { ApiGroup } from '../behaviour.ts';
import data from '../generated/admissionregistration.ts';

export const admissionregistration: ApiGroup = { name: 'admissionregistration.k8s.io', data, kinds: {} };
