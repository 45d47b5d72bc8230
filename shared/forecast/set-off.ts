// A commit can deploy a release although it changes none of its files. The change answers for what that loses, and no more.
import { describeRef } from '../apiserver/meta/object-ref.ts';
import type { Warning } from '../release/report/report.ts';
import { type Findings, isOutOfSight, outcomeOf } from './findings/findings.ts';
import type { ReleaseObject } from './rehearse/release-objects.ts';

export function tellsOfLoss({ code }: Pick<Warning, 'code'>): boolean {
  return code === 'data-loss' || code === 'recreated';
}

export function onlyLosses({ ref }: ReleaseObject, found: Findings): Findings {
  if (isOutOfSight(ref, found)) return found;
  const { outcome } = found;
  const losses = { ...found, cause: undefined, drift: [], warnings: found.warnings?.filter(tellsOfLoss) };
  if (outcome !== 'invalid' && outcome !== 'unknown') {
    const reason = outcome === outcomeOf(found) ? found.reason : undefined;
    return { ...losses, reason, unchecked: outcome === 'skipped' ? found.unchecked : [] };
  }
  const reason = `the change leaves it alone, and it is ${outcome} already: ${found.reason}`;
  const unchecked = [{ code: 'object-skipped', message: `${describeRef(ref)}: ${reason}.` } as const];
  return { ...losses, outcome: 'skipped', reason, unchecked };
}
