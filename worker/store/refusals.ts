import { ApiError } from '../../shared/apiserver/meta/status.ts';
import type { ClusterMode } from '../../shared/protocol/cluster.ts';
import type { Head } from './records.ts';

const WRONG_MODE: Readonly<Record<ClusterMode, string>> = {
  mirror: 'is a mirror, which answers only dry runs: write to the real cluster, or add dryRun=All',
  standalone: 'is standalone, and its own truth: sync to another name, or delete this cluster first',
};

/** Throws unless a write of that mode may go to the cluster. Any may go to one that does not exist yet. */
export function requireMode(cluster: string, head: Head | undefined, mode: ClusterMode): void {
  if (head?.restore?.finished === false) throw conflict(beingRestored(cluster));
  if (head && head.mode !== mode) {
    const message = `cluster "${cluster}" ${WRONG_MODE[head.mode]}`;
    // kubectl would take a 409 for a conflict over fields, and advise forcing it.
    throw head.mode === 'mirror' ? new ApiError(405, 'MethodNotAllowed', message) : conflict(message);
  }
}

export function beingRestored(cluster: string): string {
  return `the restore of cluster "${cluster}" has not finished: run it again, or delete the cluster`;
}

export function alreadyInUse(cluster: string): ApiError {
  return conflict(`cluster "${cluster}" exists already: restore to another name, or delete it first`);
}

export function anotherCluster(cluster: string, evidence: string): ApiError {
  return conflict(
    `cluster "${cluster}" is the mirror of another cluster: ${evidence}. Check --cluster and what is being read. ` +
      `If the cluster was rebuilt, delete the mirror (DELETE /clusters/${cluster}) and sync again`,
  );
}

export function noSuchCluster(cluster: string): ApiError {
  return new ApiError(404, 'NotFound', `cluster "${cluster}" does not exist: nothing was synced or written to it`);
}

export function clusterGone(cluster: string): ApiError {
  return new ApiError(410, 'Gone', `cluster "${cluster}" was deleted meanwhile`);
}

function conflict(message: string): ApiError {
  return new ApiError(409, 'Conflict', message);
}
