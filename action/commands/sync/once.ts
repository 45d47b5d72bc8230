import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterSync, ListingsFailed } from './cluster-sync.ts';
import type { Filter } from './filter.ts';
import { backoffMs, mayPass } from './retry.ts';
import type { Link } from './scope-sync.ts';

/** Long enough for either end to restart. */
const OUTAGE_MS = 90_000;
const LISTING_ATTEMPTS = 3;

/** Syncs a cluster once, and rides out a restart of either end. */
export async function syncOnce(link: Link, filter: Filter, onNote?: (text: string) => void): Promise<void> {
  const sync = new ClusterSync(link, filter, { onNote });
  let [failures, brokenListings, stored, deadline] = [0, 0, -1, 0];
  for (;;) {
    try {
      return await sync.round();
    } catch (error) {
      if (!sync.hasConnected || !mayPass(error)) throw error;
      if (error instanceof ListingsFailed) brokenListings += 1;
      if (link.mirror.counts.stored > stored) {
        [failures, stored, deadline] = [0, link.mirror.counts.stored, performance.now() + OUTAGE_MS];
      }
      if (brokenListings === LISTING_ATTEMPTS || performance.now() > deadline) throw error;
      failures += 1;
      if (failures === 1) onNote?.(`${error.message}; trying again`);
      await sleep(backoffMs(failures));
    }
  }
}
