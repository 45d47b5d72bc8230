import { fieldStep } from '../apiserver/fields/path.ts';
import { ownersOf } from '../apiserver/ownership/owner.ts';
import type { JsonObject } from '../value/json.ts';
import { stampers } from './stamp.ts';
import type { Baseline, Tracking, Writer } from './tracking.ts';
import { watchedOwners } from '../release/watched-fields.ts';

/** The little that it takes to tell that an object has no drift, without reading the object or its baselines. */
export interface DriftIndex {
  /** The managers that have a baseline, but for the object's own controller. */
  readonly managers: readonly string[];
  /** Those of them from whose baseline the object departs. */
  readonly drifted: readonly string[];
  /** Who owns fields now, status aside. */
  readonly writers: readonly Writer[];
  readonly stampedBy?: string;
  readonly deletedAt?: string;
  /** The manager whose object was deleted, and made again by hand. */
  readonly remadeFrom?: string;
}

export function indexOf({ baselines, deletedAt }: Tracking, live?: JsonObject): DriftIndex {
  return {
    managers: baselines.filter((baseline) => !isOfController(baseline, live)).map(({ manager }) => manager),
    drifted: baselines.filter(({ departures }) => departures.length > 0).map(({ manager }) => manager),
    writers: watchedOwners(live).map(({ manager, subresource }) => ({ manager, subresource })),
    stampedBy: stampers(live)[0]?.manager,
    deletedAt,
    remadeFrom: baselines.find(({ remadeAt }) => remadeAt)?.manager,
  };
}

/**
 * Whoever reports on an object and has set none of its spec runs it, and did not deploy it. Argo CD and Flux go by the
 * same name in both roles, so an Application or a HelmRelease that a person applied would seem to be all drift.
 */
function isOfController({ manager, values }: Baseline, live: JsonObject | undefined): boolean {
  if (live?.spec === undefined || fieldStep('spec') in values) return false;
  return ownersOf(live).some((owner) => owner.manager === manager && owner.fields.children.has(fieldStep('status')));
}
