// What a recheck may say in place of a pull request's last verdict. It may block over anything that it can rebuild. It
// may pass only where it saw what the check saw, or where all that blocked the check has been accepted.
import { acceptedCount } from '../../shared/print/headline.ts';
import type { Acceptance } from '../../shared/release/report/gate.ts';
import { unmatchedNote, verdictOf } from '../../shared/release/report/verdict.ts';
import { counted } from '../../shared/value/text/wording.ts';
import { type Hearing, honoured } from './acceptances.ts';
import type { OwnComment } from './comment.ts';
import { digestOf } from './digest.ts';
import type { FinishedRun } from './finished-run.ts';
import { type Ledger, ledgerIn, openIn, sealOf } from './ledger.ts';
import type { Notice } from './notice.ts';
import { type CheckScope, scopeIn } from './scope.ts';
import type { Standing } from './standing.ts';
import { type CommitState, commitStateOf, RECHECKED, UNFINISHED } from './status.ts';
import { CannotRebuild } from './uncommitted.ts';

export interface Case {
  readonly standing: Standing;
  readonly own: OwnComment | undefined;
  /** The run without any acceptance. */
  readonly first: FinishedRun | Error;
  readonly again: (accept: readonly Acceptance[]) => Promise<FinishedRun>;
  readonly hear: Hearing;
  readonly isFork: boolean;
  /** A comment started it, in another workflow than the recheck's. */
  readonly isAccepting: boolean;
}

export type Opinion = Said | Objection;

export interface Said {
  readonly commitState: CommitState;
  /** A result replaces the comment's report, and a notice stands above it. With neither, the comment holds. */
  readonly result?: FinishedRun | Error;
  readonly notice?: Notice;
}

/** Why the last word stands. `isLasting`: the workflows are at fault, so that no later recheck would do better. */
export interface Objection {
  readonly why: string;
  readonly isLasting?: boolean;
}

/** What is known of the last check. */
interface Checked {
  /** Undefined if it did not finish. */
  readonly scope?: CheckScope;
  readonly ledger?: Ledger;
  /** It passed with no acceptance. */
  readonly isClean: boolean;
}

export const PENDING: Objection = { why: 'its check has not finished' };
const NO_CHECK: Objection = { why: 'no finished check says what a pass must cover. Run the check' };
const OTHER_INPUTS: Objection = { why: 'its check had other inputs. Give the recheck the same', isLasting: true };
const OTHER_COVERAGE: Objection = { why: 'its check saw other clusters, releases or files. Run the check again' };
const BLIND: Objection = { why: 'what blocked it may lie where this run could not look. Run the check again' };
const UNCOMMITTED: Objection = { why: 'its check read files that git does not hold', isLasting: true };

export async function opinionOn(given: Case): Promise<Opinion> {
  const { standing, first, hear, again, isFork } = given;
  if (standing.latest?.state === 'pending') return PENDING;
  const checked = lastCheck(given);
  if (checked?.scope === 'uncommitted') {
    const opinion = await byLedger(given, checked);
    return 'why' in opinion || opinion.notice ? opinion : UNCOMMITTED;
  }
  if (first instanceof CannotRebuild) return { why: first.message, isLasting: true };
  const result = first instanceof Error ? first : await honoured(first, hear, again).catch((error: Error) => error);
  if (result instanceof Error) return { commitState: UNFINISHED, result };
  if (result.isPartial && checked?.scope) return byLedger(given, checked, result);
  const commitState = commitStateOf(result);
  if (commitState.state !== 'success') return { commitState, result };
  if (standing.fault) return { why: `its statuses or comments could not be read: ${standing.fault}`, isLasting: true };
  // A fork's own run can set no status, so there the recheck stands in for the check.
  if (!checked && isFork) return { commitState, result };
  return (await objectionToPass(given, checked, result)) ?? { commitState, result };
}

function lastCheck({ standing: { check }, own, first }: Case): Checked | undefined {
  const ledger = ledgerIn(own?.ledger);
  // Nothing is written on this guess: it only tells whether the statuses are worth reading.
  if (check === 'unseen') {
    const scope = ledger?.isUncommitted ? 'uncommitted' : first instanceof Error ? undefined : first.scope;
    return { scope, ledger, isClean: !ledger };
  }
  if (!check) return undefined;
  const { state, description, creator } = check;
  const isOwn = creator === undefined || creator === own?.user?.login;
  const isSealed = own?.ledger !== undefined && isOwn && description.includes(sealOf(own.ledger));
  const isClean = state === 'success' && !/ · findings \w+ · /.test(description);
  return { scope: scopeIn(description), ledger: isSealed ? ledger : undefined, isClean };
}

async function objectionToPass(
  given: Case,
  checked: Checked | undefined,
  run: FinishedRun,
): Promise<Objection | undefined> {
  if (typeof checked?.scope !== 'object') return NO_CHECK;
  if (typeof run.scope !== 'object' || run.scope.inputs !== checked.scope.inputs) return OTHER_INPUTS;
  const isBlockUnseen = missesBlockOfRecheck(given, run);
  if (isBlockUnseen && run.hasBlindSpot && given.standing.latest?.state === 'failure') return BLIND;
  if (run.scope.coverage === checked.scope.coverage) return undefined;
  const { ledger, isClean } = checked;
  const isCleared = ledger ? openIn(ledger, (await given.hear(ledger.selfAccept)).accept).length === 0 : isClean;
  // An accept run is in another workflow, and may see less than the recheck does.
  return isCleared && !(isBlockUnseen && given.isAccepting) ? undefined : OTHER_COVERAGE;
}

/** Whether a recheck's block stands, and this run does not have the same findings. */
function missesBlockOfRecheck({ standing: { latest }, own }: Case, run: FinishedRun): boolean {
  if (latest?.state === 'success' || !latest?.description.endsWith(RECHECKED)) return false;
  return !own?.fingerprint.startsWith(verdictOf(run.report, run).idOfAll);
}

/** Where the check cannot be repeated, its findings stand until they are accepted. `rest` is what could be checked again. */
async function byLedger(given: Case, checked: Checked, rest?: FinishedRun): Promise<Opinion> {
  const { ledger, isClean } = checked;
  const { latest } = given.standing;
  const verdict = rest && verdictOf(rest.report, rest);
  const { accept, notes } = ledger ? await given.hear(ledger.selfAccept) : { accept: rest?.accept ?? [], notes: [] };
  const known = new Set(ledger ? [ledger.all, ...ledger.ids, ...ledger.untrusted, ...ledger.trusted] : []);
  const news = verdict?.blocking.filter(({ id, ownId }) => !known.has(id) && !known.has(ownId)) ?? [];
  // The check's id for all of its findings is not that of the part which is checked again.
  const blocking = accept.some(({ id }) => id === ledger?.all) ? news : (verdict?.blocking ?? []);
  if (!ledger && !isClean && news.length === 0)
    return {
      why: 'its check cannot be repeated here, and its comment does not list the findings. Run the check again',
    };

  const open = ledger ? openIn(ledger, accept) : [];
  const unrendered = ledger?.untrusted.filter((id) => !open.includes(id)) ?? [];
  const passed = open.length + unrendered.length + blocking.length === 0 && Boolean(ledger ?? isClean);
  if (passed && given.standing.fault) return { why: given.standing.fault, isLasting: true };
  const objection = passed && rest && (await objectionToPass(given, checked, rest));
  if (objection) return objection;

  const isUsed = (each: Acceptance): boolean =>
    known.has(each.id) || Boolean(verdict?.accepted.some(({ acceptance }) => acceptance?.id === each.id));
  const accepted = accept.filter(isUsed);
  const left = new Set([...open, ...unrendered, ...blocking.map(({ id }) => id)]).size;
  const headline = passed
    ? `Passed${accepted.length > 0 ? `, with ${acceptedCount(accepted.length)}` : ', as last checked'}`
    : `Blocked: ${counted(Math.max(left, 1), 'finding')}`;
  const notice: Notice = {
    passed,
    headline,
    accepted,
    open,
    notes: [
      ...(unrendered.length > 0 ? ['Run the check again, so that it renders the source that is now trusted.'] : []),
      ...notes,
      ...accept.filter((each) => !isUsed(each)).map(unmatchedNote),
    ],
    rest: news.length > 0 ? rest : undefined,
  };
  const said = digestOf(JSON.stringify([{ ...notice, rest: undefined }, news.map(({ id }) => id)]));
  const state = passed ? 'success' : 'failure';
  const commitState = { state, description: headline, fingerprint: `${verdict?.idOfAll ?? ''}${said}` } as const;
  const isAsChecked =
    latest?.state === state &&
    !latest.description.endsWith(RECHECKED) &&
    news.length === 0 &&
    (passed || accept.length + notes.length === 0);
  return isAsChecked ? { commitState } : { commitState, notice };
}
