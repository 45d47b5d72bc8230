import type { ApiGroup } from '../behaviour.ts';
import data from '../../generated/events.ts';

export const events: ApiGroup = { name: 'events.k8s.io', data, kinds: { Event: { createsOnReplace: true } } };
