// One release's status and objects, held against its forecast.
import { describeRef, refKey, refOf } from '../../../shared/apiserver/meta/object-ref.ts';
import type { Lookup } from '../../../shared/release/live/live-source.ts';
import { MASK } from '../../../shared/release/secret/mask.ts';
import { trackedObjects } from '../../../shared/tools/argocd/application.ts';
import { inventoryOf } from '../../../shared/tools/flux/inventory.ts';
import { stringifyJson } from '../../../shared/value/json-text.ts';
import { type JsonObject, objectsIn } from '../../../shared/value/json.ts';
import { statusHolderOf, progressOf } from '../../releases/progress/progress-of.ts';
import { type Progress, shortId } from '../../releases/progress/progress.ts';
import { compare, type Comparison, isComparable, type Mismatch, placeOf } from './compare.ts';
import { type Expected, refOfExpected } from './forecast.ts';
import { ailmentOf, isWorkload } from './health.ts';
import type { LaterChanges } from './later-changes.ts';
import type { Merge } from './merge.ts';
import type { Sight } from './sight.ts';
import { isHidden } from './values.ts';
import type { ReleaseResult, Remark } from './verification.ts';

export interface Subject {
  readonly cluster: string | undefined;
  /** Those of one release. */
  readonly objects: readonly [Expected, ...Expected[]];
  /** Those of all releases, of which one may declare this one. */
  readonly all: readonly Expected[];
}

export interface Judged extends ReleaseResult {
  /** Its deployer says that it has deployed the merge. Otherwise only its objects tell. */
  readonly isVouchedFor: boolean;
}

interface Status extends Progress {
  readonly holder?: JsonObject;
  /** The status is about the merge, and not merely about settings that may be older. */
  readonly isTied: boolean;
  readonly takesSecrets: boolean;
}

export async function judgeRelease(subject: Subject, sight: Sight, merge: Merge): Promise<Judged> {
  const { cluster, objects } = subject;
  const [{ release }] = objects;
  const status = await statusOf(subject, sight, merge);
  const { revision, isTied } = status;
  const nothing = { compared: 0, differences: [], unhealthy: [], rollouts: [], uncompared: [] };
  const blank = { release, state: 'pending', revision, message: undefined, ...nothing, isVouchedFor: false } as const;
  const told = (text = ''): string => (status.takesSecrets || /secret/i.test(text) ? withoutValues(text) : text);
  const pending = (message: string): Judged => ({ ...blank, message });
  if (status.state === 'pending') return pending(told(status.message));
  if (status.state !== 'deployed' && !isTied && Date.parse(status.since ?? '') < merge.time)
    return pending(`it has been failing since before the merge: ${told(status.message)}`);

  // Only a mismatch or a failure is worth the renders.
  let asked: Promise<{ id: string; changes: LaterChanges } | undefined> | undefined;
  const later = (): NonNullable<typeof asked> =>
    (asked ??= (async () => {
      const id = revision ?? (await merge.tip());
      return id && (await merge.isLater(id)) ? { id, changes: await merge.changesUpTo(id, sight.live) } : undefined;
    })());
  const isOvertaken = async (): Promise<boolean> => (await later())?.changes.changeRelease(cluster, release) ?? false;

  const comparable = objects.filter(isComparable);
  const lookups = await sight.read(cluster, comparable.map(refOfExpected));
  const replaced = lookups.filter((_, index) => comparable[index]?.restarts || comparable[index]?.outcome === 'create');
  const ailing = ailmentsOf(replaced, told);
  const hasFailed = status.state !== 'deployed' || (isTied && ailing.some((each) => each.hasFailed));
  if (hasFailed && !(await isOvertaken())) {
    const listed = status.holder
      ? (inventoryOf(status.holder) ?? trackedObjects({ object: status.holder }, 'all'))
      : [];
    const refs = [...listed.map(({ object }) => refOf(object)), ...comparable.map(refOfExpected)].filter(isWorkload);
    const workloads = await sight.read(cluster, [...new Map(refs.map((ref) => [refKey(ref), ref])).values()]);
    const message = told(status.message ?? 'it is deployed, but a workload has failed');
    return { ...blank, state: 'failed', message, unhealthy: ailmentsOf(workloads, told).map(remarkOf) };
  }
  if (status.state === 'failed')
    return pending(`it fails with the later commit ${shortId((await later())?.id ?? '')}: ${told(status.message)}`);

  const comparisons = objects.map((each) => compare(each, lookups[comparable.indexOf(each)]));
  const [mismatches, uncompared] = [[] as Mismatch[], comparisons.flatMap((each) => each.uncompared)];
  for (const mismatch of comparisons.flatMap((each) => each.mismatches)) {
    const { expected, path, difference } = mismatch;
    const next = await later();
    if (!next?.changes.change(expected, path)) mismatches.push(mismatch);
    else
      uncompared.push({
        ...placeOf(expected),
        path: difference.path,
        reason: `a later commit, up to ${shortId(next.id)}, changes it`,
      });
  }
  const compared = comparisons.reduce((sum, { matches }) => sum + matches, mismatches.length);
  const wrong = mismatches.filter(({ isOld }) => isTied || !isOld);
  const result = { ...blank, compared, uncompared, isVouchedFor: isTied };
  if (wrong.length > 0) return { ...result, state: 'differs', differences: wrong.map(({ difference }) => difference) };
  const message = awaited(objects, comparisons, mismatches);
  if (message) return { ...result, message };
  // With no word from a deployer, a workload's state is known to be the merge's only now.
  const unhealthy = ailing.filter((each) => each.hasFailed).map(remarkOf);
  if (unhealthy.length > 0 && !(await isOvertaken()))
    return { ...result, state: 'failed', message: 'it is deployed, but a workload has failed', unhealthy };
  const rollouts = ailing.filter((each) => !each.hasFailed).map(({ hasFailed: _, ...rollout }) => rollout);
  return { ...result, state: 'as-forecast', rollouts };
}

/** A release with no status counts as deployed, so that its objects decide. */
async function statusOf({ cluster, objects, all }: Subject, sight: Sight, { commit, origin }: Merge): Promise<Status> {
  const [{ release }] = objects;
  const hasSecrets = objects.some(({ kind, fields }) => kind === 'Secret' || fields.some(({ to }) => isHidden(to)));
  const untold = { state: 'deployed', isTied: false, takesSecrets: hasSecrets } as const;
  const ref = release && statusHolderOf(release);
  if (!ref) return untold;
  const { home, lookup } = await sight.holder(cluster, ref);
  const declared = all.find((each) => refKey(refOfExpected(each)) === refKey(ref) && (each.cluster ?? home) === home);
  if (declared?.outcome === 'delete') return untold;
  if (lookup.state !== 'present') {
    const message = lookup.state === 'absent' ? 'it is not in the live data' : `it cannot be seen: ${lookup.reason}`;
    return { ...untold, state: 'pending', message };
  }
  const read = [lookup];
  const get = async (other: typeof ref): Promise<Lookup> => {
    const found = await sight.get(home, other);
    if (found.state === 'present') read.push(found);
    return found;
  };
  const progress = await progressOf(lookup.object, { commit, origin, get });
  const settings = declared && { ...declared, fields: declared.fields.filter(({ path }) => path[0] === 'f:spec') };
  const declaresItself = objects.some((each) => each === declared);
  const arrival = settings && compare(settings, lookup);
  // It may get the commit before its parent has given it the settings of that commit.
  if (arrival?.mismatches.some(({ isOld }) => isOld) && progress.state !== 'pending' && !declaresItself)
    return { ...untold, state: 'pending', message: 'its own settings are still as before the merge' };
  const hasNewSettings = arrival !== undefined && arrival.matches > 0 && arrival.mismatches.length === 0;
  const namesMerge = !progress.isIndirect && progress.revision !== undefined;
  const isTied = (hasNewSettings || namesMerge) && !takesChangedVariables(lookup.object, all);
  const takesSecrets =
    hasSecrets || read.some(({ object }) => /"kind":"Secret"|"decryption"/.test(stringifyJson(object.spec ?? null)));
  return { ...progress, holder: lookup.object, isTied, takesSecrets };
}

/** A Kustomization may apply the commit before another has changed its variables, and takes those only at its next run. */
function takesChangedVariables(holder: JsonObject, all: readonly Expected[]): boolean {
  const { namespace } = refOf(holder);
  return objectsIn(holder, 'spec', 'postBuild', 'substituteFrom').some(({ kind, name }) =>
    all.some((each) => each.kind === kind && each.name === name && each.namespace === namespace && isComparable(each)),
  );
}

function awaited(
  objects: readonly Expected[],
  comparisons: readonly Comparison[],
  old: readonly Mismatch[],
): string | undefined {
  const waiting = objects.flatMap((each, index) => {
    const waits =
      comparisons[index]?.waits ?? (old.some(({ expected }) => expected === each) && 'is still as before the merge');
    return waits ? `${describeRef(each)} ${waits}` : [];
  });
  return waiting[0] && waiting[0] + (waiting.length > 1 ? `; ${waiting.length - 1} more to come` : '');
}

type Ailing = Remark & { readonly hasFailed: boolean; readonly isServing: boolean };

function ailmentsOf(lookups: readonly Lookup[], told: (text: string) => string): Ailing[] {
  return lookups.flatMap((lookup) => {
    const ailment = lookup.state === 'present' && ailmentOf(lookup.object);
    return ailment ? { ...placeOf(refOf(lookup.object)), ...ailment, reason: told(ailment.reason) } : [];
  });
}

const remarkOf = (ailing: Ailing): Remark => ({ ...placeOf(ailing), reason: ailing.reason });

/** A refusal may quote a value, or a whole object. The name of the object or the webhook that it is about stays. */
function withoutValues(message: string): string {
  return message
    .replace(/(?:map\[|\{).*/gs, MASK)
    .replace(/"(?:[^"\\]|\\.)*"( is invalid| is forbidden| not found| denied)?/gs, (whole, named) =>
      named ? whole : `"${MASK}"`,
    )
    .replace(/(?<=value: )[^"\s]\S*/g, MASK);
}
