import { CoverageRule, secondsBetween } from '../../../shared/release/live/coverage.ts';
import type { ClusterStatus } from '../../../shared/protocol/cluster.ts';
import type { InventoryItem } from '../../../shared/protocol/views.ts';
import { counted, duration } from '../../../shared/value/text/wording.ts';
import { type Child, el, ticking } from './dom.ts';

export const alarm = (text: string): HTMLElement => el('strong', { class: 'alarm' }, text);

/** The age of the oldest data, which goes on growing. */
export function syncAge(status: ClusterStatus, items: readonly InventoryItem[]): Child {
  const { mode, syncedAt, ageSeconds, staleAfterSeconds, coverage } = status;
  if (mode === 'standalone') return 'its own truth';
  if (ageSeconds === undefined || syncedAt === undefined) return alarm('never listed in full');
  const rule = new CoverageRule(coverage);
  const scopes = [...coverage.listings, ...items.filter(({ deleted }) => !deleted)];
  const oldest = scopes.reduce((at, scope) => {
    const listed = rule.fullListingOf(scope)?.at ?? at;
    return listed < at ? listed : at;
  }, syncedAt);
  return ticking(Date.now() - (ageSeconds + secondsBetween(oldest, syncedAt)) * 1000, (seconds) => {
    const age = `synced ${duration(seconds)} ago`;
    return seconds > staleAfterSeconds ? alarm(`stale: ${age}`) : age;
  });
}

export function coverageSummary({ mode, coverage: { listings, completeAt } }: ClusterStatus): Child[] {
  const count = (...states: string[]): number => listings.filter(({ state }) => states.includes(state)).length;
  const listed =
    mode === 'standalone' || completeAt ? 'whole cluster' : `${counted(count('listed'), 'listing')} complete`;
  const [leftOut, forbidden] = [count('skipped', 'excluded'), count('forbidden')];
  return [
    listed,
    leftOut > 0 && `, ${leftOut} left out`,
    forbidden > 0 && ', ',
    forbidden > 0 && alarm(`${forbidden} forbidden`),
  ];
}

export function driftSummary(items: readonly InventoryItem[]): Child {
  const compared = items.filter(({ drift }) => drift !== undefined).length;
  const drifted = items.filter(({ drift }) => drift).length;
  if (compared === 0) return 'unknown: nothing could be compared';
  return drifted > 0 ? alarm(`${drifted} of ${compared} compared`) : `none of ${compared} compared`;
}
