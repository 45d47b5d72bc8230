import type { ObjectRef } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Lookup } from '../../../shared/release/live/live-source.ts';
import type { Origin } from '../../../shared/release/origin.ts';
import type { JsonObject } from '../../../shared/value/json.ts';
import type { Commit } from './commit.ts';

/** How far a release has got with a commit, by its controller's own word. */
export interface Progress {
  /** `deployed`: the commit or a later one. `unhealthy`: the same, and then its health checks failed. */
  readonly state: 'deployed' | 'unhealthy' | 'failed' | 'pending';
  /** The commit of this repository that it tried if it failed, and otherwise the last that it deployed. */
  readonly revision?: string;
  /** What it waits for, or the controller's message. */
  readonly message?: string;
  /** Its status names no commit, and tells only of its present settings. `revision` is then its parent's. */
  readonly isIndirect?: boolean;
  /** When a failure began that the status ties to no commit. */
  readonly since?: string;
}

export interface ProgressContext {
  readonly commit: Commit;
  readonly origin: Origin;
  /** A live object of the cluster in which the controller runs. */
  readonly get: (ref: ObjectRef) => Promise<Lookup>;
}

/** `parent` gives the progress of the release that deploys this one, where that has a say. */
export type ProgressReader = (
  object: JsonObject,
  context: ProgressContext,
  parent: (ref: ObjectRef) => Promise<Progress | undefined>,
) => Promise<Progress>;

export const shortId = (revision: string): string => revision.slice(0, 7);
