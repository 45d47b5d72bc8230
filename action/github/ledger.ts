// A check leaves the ids of what blocked it in its comment, so that a later run which cannot repeat the check can tell
// when all are accepted. People can edit a comment, so the check's commit status vouches for the list with a digest.
import * as v from 'valibot';
import type { Acceptance } from '../../shared/release/report/gate.ts';
import { type Stop, verdictOf } from '../../shared/release/report/verdict.ts';
import { tryParseJson } from '../../shared/value/json-text.ts';
import { digestOf } from './digest.ts';
import type { FinishedRun } from './finished-run.ts';

const Ledger = v.object({
  /** Accepts all of `ids` at once. */
  all: v.string(),
  ids: v.array(v.string()),
  /** Untrusted sources, which a run must render before it can pass. */
  untrusted: v.array(v.string()),
  /** Sources that were rendered because they were accepted. */
  trusted: v.array(v.string()),
  selfAccept: v.boolean(),
  isUncommitted: v.boolean(),
});
export type Ledger = v.InferOutput<typeof Ledger>;

export const LEDGER_START = '<!-- fieldgate:findings:';
const END = ' -->';
/** More are accepted all at once. */
const MOST_IDS = 100;

/** The hidden line for a check's comment. Undefined if nothing blocks or was accepted. */
export function ledgerLineOf(run: FinishedRun): string | undefined {
  const { blocking, accepted, idOfAll: all } = verdictOf(run.report, run);
  if (blocking.length + accepted.length === 0) return undefined;
  const idsOf = (stops: readonly Stop[], areSources: boolean): string[] => {
    const wanted = stops.filter(({ source }) => Boolean(source) === areSources);
    return [...new Set(wanted.map(({ id, ownId, acceptance }) => (acceptance?.id === ownId ? ownId : id)))];
  };
  const ids = idsOf([...blocking, ...accepted], false);
  const ledger: Ledger = {
    all,
    ids: ids.length > MOST_IDS ? [all] : ids,
    untrusted: idsOf(blocking, true).slice(0, MOST_IDS),
    trusted: idsOf(accepted, true),
    selfAccept: run.selfAccept ?? true,
    isUncommitted: run.scope === 'uncommitted',
  };
  return LEDGER_START + JSON.stringify(ledger) + END;
}

export function ledgerIn(line: string | undefined): Ledger | undefined {
  const parsed = line && tryParseJson(line.slice(LEDGER_START.length, -END.length));
  return v.is(Ledger, parsed) ? parsed : undefined;
}

/** The remark by which a status vouches for the line. */
export function sealOf(line: string): string {
  return `findings ${digestOf(line)}`;
}

/** The ids that nobody has accepted. */
export function openIn({ all, ids, untrusted, trusted }: Ledger, accept: readonly Acceptance[]): string[] {
  const given = new Set(accept.map(({ id }) => id));
  return [...(given.has(all) ? [] : ids), ...untrusted, ...trusted].filter((id) => !given.has(id));
}
