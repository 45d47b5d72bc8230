// What a mutating webhook does to a field is nobody's edit, and the value that it puts there is never shown.
import { formatPath, type Path, startsWith } from '../apiserver/fields/path.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import { type Rewrites, valuesAt } from '../cluster/admission/asking/rewrites.ts';
import type { Located, Warning } from '../release/report/report.ts';
import { ObjectClient } from '../tools/client.ts';
import { equal, type JsonObject, scalarsIn, withIn } from '../value/json.ts';
import { listed } from '../value/text/wording.ts';
import { unlessThrown } from '../value/unless-thrown.ts';
import type { Forecast } from './findings/findings.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';

const MOST_NAMED = 10;

export function withRewrites(rehearsal: Rehearsal, found: Forecast): Forecast {
  const { type, live, admit, deployer, desired, previous, secrets } = rehearsal;
  if (!admit.review.surroundings.questions) return found;
  const { drift, overwrites, warnings = [] } = found;
  const base = drift?.length || overwrites?.length ? deployedBase(rehearsal) : undefined;
  const all = [admit.review.rewrites, ...(base ? [base.rewrites] : [])];
  const paths = all.flatMap(({ byWebhook }) => byWebhook.flatMap(([, each]) => each));
  if (paths.length === 0) return found;

  const isRewritten = (path: Path): boolean => paths.some((each) => overlap(each, path));
  // A person's value in a rewritten field is still a hot-fix, so the path alone excuses nothing.
  const isAsDeployed = (path: Path): boolean =>
    base?.object !== undefined && equal(valueAt(base.object, path, type.schema), valueAt(live, path, type.schema));
  const written = new Set([desired, previous].flatMap((side) => scalarsIn(side?.written)));
  const earlier = paths.flatMap((path) => valuesAt(path, valueAt(live, path, type.schema)));
  const hidden = [...all.flatMap(({ injected }) => injected), ...earlier].filter((text) => !written.has(text));
  return {
    ...found,
    drift: drift?.filter(
      ({ path, manager }) => !(isRewritten(path) && (isAsDeployed(path) || manager === deployer.manager)),
    ),
    overwrites: overwrites?.filter(({ path }) => !(isRewritten(path) && isAsDeployed(path))),
    warnings: [...warnings, ...warningsOn(rehearsal, found)],
    secrets: { ...secrets, suspect: [...(secrets?.suspect ?? []), ...hidden] },
  };
}

/** What deploying the base again would leave, once the mutating webhooks have had their say. */
function deployedBase(rehearsal: Rehearsal): { object?: JsonObject; rewrites: Rewrites } | undefined {
  const { type, ref, live, previous, deployer, now } = rehearsal;
  if (!live || !previous) return undefined;
  const chain = rehearsal.admit.another();
  const client = new ObjectClient({
    type,
    ref,
    live,
    now,
    manager: deployer.manager,
    admit: { mutate: chain.mutate.bind(chain) },
  });
  const object = unlessThrown(ApiError, () => {
    client.apply(withIn(previous.written, ['metadata', 'resourceVersion'], undefined), true);
    return client.object;
  });
  return { object, rewrites: chain.review.rewrites };
}

/** Of the fields that end up other than they are now. */
function warningsOn({ live, admit }: Rehearsal, { result, changes = [] }: Forecast): Located<Warning>[] {
  return admit.review.rewrites.byWebhook.flatMap(([name, paths]): Located<Warning>[] => {
    const moved = paths.filter((path) => !live || changes.some((change) => overlap(change.path, path)));
    const message = `The admission webhook ${name} changes ${listed(moved.map(formatPath), MOST_NAMED)}.`;
    return result && moved.length > 0 ? [{ code: 'webhook-changes', path: [], message }] : [];
  });
}

function overlap(a: Path, b: Path): boolean {
  return a.length > 0 && b.length > 0 && (startsWith(a, b) || startsWith(b, a));
}
