// A check as the Action's gate runs it: with the acceptances of the pull requests whose changes it holds.
import type { Acceptance } from '../../shared/release/report/gate.ts';
import { type Stop, verdictOf } from '../../shared/release/report/verdict.ts';
import { Acceptances, type Heard, honoured } from './acceptances.ts';
import { connect } from './api.ts';
import type { QueueEntry } from './comparison.ts';
import type { FinishedRun } from './finished-run.ts';
import { runCheck, type Step } from './modes.ts';
import type { Publisher } from './publisher.ts';

export async function runGate(step: Step, publisher: Publisher): Promise<FinishedRun> {
  const { workflow, githubToken } = step;
  const run = await runCheck(step);
  if (!githubToken) return run;
  const acceptances = new Acceptances(connect(workflow, githubToken));
  const { pull_request: pull } = workflow.event;
  if (pull)
    return honoured(
      run,
      acceptances.on(pull, () => publisher.comments(pull.number)),
      (accept) => runCheck(step, accept),
    );

  const heard = new Map<QueueEntry, Heard>();
  const hear = async (selfAccept: boolean): Promise<Heard> => {
    for (const entry of run.queue ?? []) heard.set(entry, await acceptances.on(entry)(selfAccept));
    const all = [...heard.values()];
    return { accept: all.flatMap(({ accept }) => accept), notes: all.flatMap(({ notes }) => notes) };
  };
  const group = await honoured(run, hear, (accept) => runCheck(step, accept));
  return heard.size > 1 && group.accept?.length ? withOwnAcceptances(group, heard, step) : group;
}

/**
 * Some ids stand for a set of findings or of edits, which is another in a group than in one pull request. So each entry
 * is checked alone, and what is accepted there is accepted in the group, unless another entry is blocked by it too.
 */
async function withOwnAcceptances(
  group: FinishedRun,
  heard: ReadonlyMap<QueueEntry, Heard>,
  step: Step,
): Promise<FinishedRun> {
  const verdict = verdictOf(group.report, group);
  const [accepted, open] = [new Map<string, Acceptance | undefined>(), new Set<string>()];
  for (const [entry, { accept }] of verdict.passed ? [] : heard) {
    const alone = await runCheck(step, accept, entry).catch(() => undefined);
    if (!alone) return group;
    const own = verdictOf(alone.report, { ...alone, accept });
    for (const stop of own.accepted) accepted.set(subjectOf(stop), stop.acceptance);
    for (const stop of own.blocking) open.add(subjectOf(stop));
  }
  const carried = verdict.blocking.flatMap((stop) => {
    const acceptance = open.has(subjectOf(stop)) ? undefined : accepted.get(subjectOf(stop));
    return acceptance ? { ...acceptance, id: stop.ownId } : [];
  });
  return { ...group, accept: [...new Set(verdict.accepted.flatMap(({ acceptance }) => acceptance ?? [])), ...carried] };
}

/** A finding's id, but for the edits that go into it. */
function subjectOf({ object, slot, ownId, source, failure }: Stop): string {
  if (slot !== 'outcome' || !object?.edits || source) return ownId;
  const { cluster, apiVersion, kind, namespace, name, file, reason } = object;
  return JSON.stringify([failure, cluster, apiVersion, kind, namespace, name || file, failure === 'invalid' && reason]);
}
