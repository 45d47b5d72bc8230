import { Refusal, Unreachable } from '../../cluster/client/connection.ts';
import { KubeRefusal, KubeUnreachable } from '../../cluster/kube/kube-api.ts';
import { ListingsFailed } from './cluster-sync.ts';

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;

/** Whether the same work may succeed later with nobody's help. */
export function mayPass(error: unknown): error is Error {
  if (error instanceof Refusal) return error.status.code >= 500 || error.status.code === 429;
  return [Unreachable, KubeUnreachable, KubeRefusal, ListingsFailed].some((type) => error instanceof type);
}

/** How long to wait after this many failures in a row. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_WAIT_MS);
}
