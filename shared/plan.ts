import { DOCUMENTS } from './apiserver/meta/document-kinds.ts';
import { withMembersListed } from './documents/declared.ts';
import { forecastDocuments } from './documents/forecast.ts';
import { checkBlockedTraffic } from './forecast/checks/blocked-traffic.ts';
import type { Check } from './forecast/checks/check.ts';
import { checkDataLoss } from './forecast/checks/data-loss.ts';
import { checkIgnoredValues } from './forecast/checks/ignored-values.ts';
import { checkMissingReferences } from './forecast/checks/missing-reference.ts';
import { checkDisruptionBudgets } from './forecast/checks/pods/disruption-budgets.ts';
import { checkMetrics } from './forecast/checks/pods/metrics.ts';
import { checkRootUsers } from './forecast/checks/pods/root-user.ts';
import { checkScheduling } from './forecast/checks/pods/scheduling.ts';
import { checkSharedDisks } from './forecast/checks/pods/shared-disks.ts';
import { checkRivalReleases } from './forecast/checks/rival-releases.ts';
import { checkRollouts } from './forecast/checks/rollouts.ts';
import { checkSelectsNothing } from './forecast/checks/selects-nothing.ts';
import { checkDefinitions } from './forecast/checks/stuck/definitions.ts';
import { checkDeletedNamespaces } from './forecast/checks/stuck/namespaces.ts';
import { checkWaits } from './forecast/checks/stuck/waits.ts';
import { checkUnreadConfig } from './forecast/checks/unread-config.ts';
import { checkUnsetVariables } from './forecast/checks/unset-variables.ts';
import { rehearseChange } from './forecast/rehearse-change.ts';
import { type PlanRequest, reportOf } from './forecast/report.ts';
import { forecastObjects } from './forecast/stage.ts';
import type { LiveSource } from './release/live/live-source.ts';
import type { Report } from './release/report/report.ts';

const CHECKS: readonly Check[] = [
  checkDataLoss,
  checkBlockedTraffic,
  checkDefinitions,
  checkDeletedNamespaces,
  checkWaits,
  checkUnsetVariables,
  checkIgnoredValues,
  checkScheduling,
  checkSharedDisks,
  checkRootUsers,
  checkMetrics,
  checkDisruptionBudgets,
  checkMissingReferences,
  checkSelectsNothing,
  checkUnreadConfig,
  checkRivalReleases,
];

/** What deploying a change would do. An object that is refused hides no other. It rejects only if the source cannot be read. */
export async function plan(request: PlanRequest, source: LiveSource): Promise<Report> {
  const change = await (request.cluster === DOCUMENTS
    ? rehearseChange({ ...request, ...withMembersListed(request) }, source, forecastDocuments)
    : rehearseChange(request, source, forecastObjects));
  // The new Pods go through admission first. The checks then run side by side, so that their reads travel together.
  const refused = await checkRollouts(change);
  const findings = await Promise.all(CHECKS.map(async (check) => check(change)));
  return reportOf(request, change, [...refused, ...findings.flat()]);
}
