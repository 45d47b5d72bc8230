import type { Path } from '../../apiserver/fields/path.ts';
import type { ObjectRef } from '../../apiserver/meta/object-ref.ts';
import type { IgnoreRule } from '../../release/options.ts';
import { matchesObject, matchesPath } from '../../release/patterns.ts';
import { type Failure, wordsOfWarning } from '../../release/report/gate.ts';
import type { Ignored, Located, Warning } from '../../release/report/report.ts';
import { matchesWildcard } from '../../value/text/wildcard.ts';
import { type Findings, UNKNOWN_VALUE } from './findings.ts';

interface Candidate {
  readonly path: Path;
  readonly manager?: string;
  readonly code?: string;
}

const HIDDEN_BY_DEFAULT: readonly Failure[] = ['conflict', 'overwrite', 'drift', 'warning'];

/** Moves the findings that a rule matches to `ignored`. One that only an expired rule matches stays, with a warning. */
export function applyIgnoreRules(
  findings: Findings,
  ref: ObjectRef,
  allRules: readonly IgnoreRule[],
  now: string,
): Findings {
  const rules = allRules.filter((rule) => matchesObject(rule, ref));
  if (rules.length === 0) return findings;
  const ignored: Located<Ignored>[] = [...(findings.ignored ?? [])];
  const expired = new Set<IgnoreRule>();

  function hides(failure: Failure, candidate: Candidate): IgnoreRule | undefined {
    const matching = rules.filter((rule) => matches(rule, failure, candidate));
    const rule = matching.find(({ expires }) => expires === undefined || now.slice(0, 10) <= expires);
    if (rule) ignored.push({ finding: failure, path: candidate.path, reason: rule.reason, expires: rule.expires });
    else for (const each of matching) expired.add(each);
    return rule;
  }
  const remaining = <T extends Candidate>(failure: Failure, found: readonly T[] = []): T[] =>
    found.filter((finding) => !hides(failure, finding));

  const conflicts = remaining('conflict', findings.conflicts);
  const overwrites = remaining('overwrite', findings.overwrites);
  const drift = remaining('drift', findings.drift);
  const warnings = (findings.warnings ?? []).filter((warning) => {
    const { failure, alsoAs } = wordsOfWarning(warning);
    if (warning.code === UNKNOWN_VALUE) return !hides('unknown', warning);
    return !hides(failure, warning) && !(alsoAs === 'delete' && hides(alsoAs, warning));
  });

  let { outcome, cause, reason } = findings;
  const isPastConflicts = conflicts.length === 0;
  if (isPastConflicts && cause === UNKNOWN_VALUE) {
    const isCause = ({ code, path }: Located<Warning>): boolean =>
      code === UNKNOWN_VALUE && (findings.risky?.includes(path) ?? true);
    if (!warnings.some(isCause)) cause = reason = undefined;
  } else if (isPastConflicts && (outcome === 'invalid' || outcome === 'unknown' || outcome === 'delete')) {
    const rule = hides(outcome, { path: [] });
    if (rule) [outcome, reason] = ['skipped', `${outcome}, but ignored: ${rule.reason}`];
  }
  warnings.push(...[...expired].map(expiryWarning));
  return { ...findings, outcome, cause, reason, conflicts, overwrites, drift, warnings, ignored };
}

function matches(rule: IgnoreRule, failure: Failure, { path, manager, code }: Candidate): boolean {
  const isNamed = code !== undefined && rule.codes?.includes(code) === true;
  if (rule.codes && !isNamed) return false;
  return (
    (isNamed || (rule.findings ?? HIDDEN_BY_DEFAULT).includes(failure)) &&
    (rule.paths === undefined || matchesPath(rule.paths, path)) &&
    (rule.manager === undefined || (manager !== undefined && matchesWildcard(rule.manager, manager)))
  );
}

function expiryWarning({ reason, expires }: IgnoreRule): Located<Warning> {
  return {
    code: 'ignore-expired',
    path: [],
    message: `The ignore rule "${reason}" expired on ${expires}, so its findings count again.`,
    fix: 'Resolve them, or extend the rule.',
  };
}
