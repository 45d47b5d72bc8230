// What a mutating webhook does to a field is nobody's edit, and the value that it puts there is never shown.
import { formatPath, type Path, startsWith } from '../apiserver/fields/path.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { sameKind } from '../apiserver/meta/object-ref.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import { type Rewrites, valuesAt } from '../cluster/admission/asking/rewrites.ts';
import { SERVICE } from '../cluster/admission/kinds.ts';
import type { DesiredState } from '../release/desired-state.ts';
import type { Located, Warning } from '../release/report/report.ts';
import { ObjectClient } from '../tools/client.ts';
import { equal, getIn, type JsonObject, objectsIn, scalarsIn, withIn } from '../value/json.ts';
import { listed } from '../value/text/wording.ts';
import { unlessThrown } from '../value/unless-thrown.ts';
import type { Forecast } from './findings/findings.ts';
import type { Rehearsal } from './rehearse/rehearsal.ts';

const MOST_NAMED = 10;
const ALLOCATED = ['clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'nodePort', 'healthCheckNodePort'];

/** What deploying the base leaves, once the mutating webhooks have had their say. */
interface Replay {
  readonly object?: JsonObject;
  readonly rewrites: Rewrites;
}

export function withRewrites(rehearsal: Rehearsal, found: Forecast): Forecast {
  const { type, live, admit, deployer, desired, previous, leavesGit, secrets } = rehearsal;
  if (!admit.review.surroundings.questions) return found;
  const { drift, overwrites, warnings = [] } = found;
  const base = live && (leavesGit ? desired : previous);
  const departs = Boolean(drift?.length || overwrites?.length);
  const again = base && departs ? replay(rehearsal, base, live) : undefined;
  // Many a webhook acts only on a new object, or only where its field is missing.
  const anew = base && (departs || showsLiveValue(rehearsal, found, base)) ? replay(rehearsal, base) : undefined;
  const all = [admit.review.rewrites, ...[again, anew].flatMap((each) => each?.rewrites ?? [])];
  const paths = all.flatMap((each) => each.paths);
  if (paths.length === 0) return found;

  const isRewritten = (path: Path): boolean => paths.some((each) => overlap(each, path));
  const yieldsLive = (each: Replay | undefined, path: Path): boolean =>
    each?.object !== undefined && equal(valueAt(each.object, path, type.schema), valueAt(live, path, type.schema));
  // A person's value in a rewritten field is still a hot-fix. An apply keeps one that the base lacks, which proves nothing.
  const isAsDeployed = (path: Path): boolean =>
    yieldsLive(anew, path) ||
    (yieldsLive(again, path) && again?.rewrites.paths.some((each) => startsWith(path, each)) === true);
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

/** Whether a change replaces or removes a value that is neither the base's nor allocated by the server. */
function showsLiveValue({ type, live }: Rehearsal, { changes = [] }: Forecast, base: DesiredState): boolean {
  const shown = changes.flatMap(({ from }) => scalarsIn(from));
  if (shown.length === 0) return false;
  const holders = sameKind(type, SERVICE) ? [live?.spec, ...objectsIn(live, 'spec', 'ports')] : [];
  const allocated = holders.flatMap((holder) => ALLOCATED.map((field) => getIn(holder, field)));
  const own = new Set([base.canonical, ...allocated].flatMap(scalarsIn));
  return shown.some((text) => !own.has(text));
}

function replay({ type, ref, deployer, admit, now }: Rehearsal, base: DesiredState, live?: JsonObject): Replay {
  const chain = admit.another();
  const client = new ObjectClient({
    type,
    ref,
    live,
    now,
    manager: deployer.manager,
    admit: { mutate: chain.mutate.bind(chain) },
  });
  const object = unlessThrown(ApiError, () => {
    client.apply(withIn(base.written, ['metadata', 'resourceVersion'], undefined), true);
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
