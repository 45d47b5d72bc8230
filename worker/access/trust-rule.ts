import * as v from 'valibot';
import type { Grant, TrustRule } from '../../shared/protocol/access.ts';
import { matchesWildcard } from '../../shared/value/text/wildcard.ts';
import { abilitiesOf } from './caller.ts';

/** The claims of a GitHub OIDC token that trust rests on. `sub` is not one: a repository can change its format. */
export const WorkflowClaims = v.object({
  exp: v.number(),
  repository: v.string(),
  repository_id: v.string(),
  ref: v.string(),
  event_name: v.string(),
  environment: v.optional(v.string()),
});
type WorkflowClaims = v.InferOutput<typeof WorkflowClaims>;

export function grantsFor(run: WorkflowClaims, rules: readonly TrustRule[]): Grant[] {
  return rules
    .filter(
      (rule) =>
        rule.repositoryId === run.repository_id &&
        meets(rule.refs, run.ref) &&
        meets(rule.events, run.event_name) &&
        meets(rule.environments, run.environment),
    )
    .map((rule) => (isHeldToRead(run, rule) ? readOnly(rule) : rule))
    .filter(({ abilities }) => abilities.length > 0);
}

function meets(patterns: readonly string[] | undefined, claim: string | undefined): boolean {
  return !patterns || (claim !== undefined && patterns.some((pattern) => matchesWildcard(pattern, claim)));
}

/**
 * A pull request can edit its workflow, and `pull_request_target` even carries the default branch's ref.
 * So such a run gets more than `read` only from a rule that spells out its event.
 */
function isHeldToRead({ event_name }: WorkflowClaims, rule: TrustRule): boolean {
  return event_name.startsWith('pull_request') && !rule.events?.includes(event_name);
}

function readOnly(grant: Grant): Grant {
  return { ...grant, abilities: abilitiesOf(grant).filter((ability) => ability === 'read') };
}
