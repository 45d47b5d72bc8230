// The ResourceQuota plug-in.
import { objectOf } from '../cluster.ts';
import { describeRef, refKey, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { compareText, getIn, type JsonObject, objectIn } from '../../value/json.ts';
import { compareQuantities, formatQuantity } from '../../value/quantity.ts';
import { type Amounts, amountsIn, count, plus } from './amounts.ts';
import { containersOf } from './containers.ts';
import { CLAIM, POD, QUOTA, SERVICE } from './kinds.ts';
import { charged } from './quota-ledger.ts';
import { type Charge, isInScope, usageOf } from './quota-usage.ts';
import { type AdmissionRequest, forbid, type Keys, type Write } from './request.ts';
import type { Review } from './review.ts';

/** A request to a namespace's quotas. */
export interface Demand {
  readonly namespace: string;
  readonly wanted: Charge;
  /** What the object that it replaces holds. */
  readonly replaced?: Charge;
  /** Other charges that stand at that moment, and are not in the ledger. */
  readonly alongside?: readonly Charge[];
}

export interface Shortfall {
  readonly why: string;
  readonly at?: Keys;
  /** The demand is in order, but there is no room for it. */
  readonly isExcess?: boolean;
}

/** Under a quota on one of these, every container must state it. */
const MUST_BE_STATED = /^(?:(requests|limits)\.)?(cpu|memory)$/;

export function chargesOf({ type, object, old }: AdmissionRequest): Charge[] {
  return [...(object ? [{ type, object, times: 1 }] : []), ...(old ? [{ type, object: old, times: -1 }] : [])];
}

export function checkQuotas(write: Write, review: Review): void {
  const { type, ref, object, old } = write;
  if (!ref.namespace || (old && !canGrow(write))) return;
  // A deployer that deletes an object to create it again gets its share back.
  const held = old ?? objectOf(review.surroundings.cluster.current(ref));
  const [wanted, replaced] = chargesOf({ type, ref, object, old: held });
  const shortfall = wanted && shortfallOf({ namespace: ref.namespace, wanted, replaced }, review);
  if (shortfall) throw forbid(write, shortfall.why, shortfall.at);
}

function canGrow({ ref, object, old }: Write): boolean {
  const hasDeadline = (pod: JsonObject | undefined): boolean =>
    getIn(pod, 'spec', 'activeDeadlineSeconds') !== undefined;
  return sameKind(ref, POD) ? hasDeadline(object) !== hasDeadline(old) : sameKind(ref, CLAIM) || sameKind(ref, SERVICE);
}

/** Why a quota refuses the demand, in the server's words. */
export function shortfallOf(demand: Demand, review: Review): Shortfall | undefined {
  const quotas = review.list(QUOTA, demand.namespace).filter((quota) => isInScope(quota, demand.wanted));
  for (const check of [unmetCondition, excess]) {
    for (const quota of quotas) {
      const shortfall = check(quota, demand, review);
      if (shortfall) return shortfall;
    }
  }
  return undefined;
}

function isRewritten(quota: JsonObject, { surroundings }: Review): boolean {
  return surroundings.cluster.writtenOf(QUOTA).has(refKey(refOf(quota)));
}

/** The server reads the status, to which a controller copies a new spec within moments. */
function hardOf(quota: JsonObject, review: Review): Amounts {
  return amountsIn(quota, isRewritten(quota, review) ? 'spec' : 'status', 'hard');
}

function unmetCondition(quota: JsonObject, { wanted }: Demand, review: Review): Shortfall | undefined {
  const [{ name }, hard] = [refOf(quota), [...hardOf(quota, review).keys()].sort(compareText)];
  const isJudged = sameKind(wanted.type, POD) && !objectIn(wanted.object, 'spec', 'resources');
  const unstated = (isJudged ? hard : []).flatMap((resource) => {
    const [, list = 'requests', key] = MUST_BE_STATED.exec(resource) ?? [];
    const lacking = key
      ? containersOf(wanted.object).filter(({ container }) => !getIn(container, 'resources', list, key))
      : [];
    const names = lacking.map((each) => each.name).sort(compareText);
    return lacking[0] ? [{ text: `${resource} for: ${names.join()}`, at: [...lacking[0].at, 'resources'] }] : [];
  });
  if (unstated[0])
    return {
      why: `failed quota: ${name}: must specify ${unstated.map(({ text }) => text).join('; ')}`,
      at: unstated[0].at,
    };

  const [usage, used] = [usageOf(wanted), amountsIn(quota, 'status', 'used')];
  const tracked = hard.filter((resource) => usage.has(resource));
  if (isRewritten(quota, review) || tracked.every((resource) => used.has(resource))) return undefined;
  return { why: `status unknown for quota: ${name}, resources: ${tracked.join()}` };
}

function excess(quota: JsonObject, demand: Demand, review: Review): Shortfall | undefined {
  const { namespace, wanted, replaced, alongside = [] } = demand;
  const { ledger, cluster } = review.surroundings;
  const [hard, counted] = [hardOf(quota, review), amountsIn(quota, 'status', 'used')];
  const requested = charged(quota, replaced ? [wanted, replaced] : [wanted]).net;
  const asked = [...hard.keys()].filter((name) => (requested.get(name)?.digits ?? 0n) > 0n).sort(compareText);
  if (asked.length === 0) return undefined;

  const { net, gross } = charged(quota, alongside, ledger.balanceOf(quota));
  const known = plus(counted, net);
  // Where the controller has not counted yet, what the change itself makes is the least that is in use.
  const least = replaced ? net : gross;
  const used = new Map(asked.map((name) => [name, (counted.has(name) ? known : least).get(name) ?? count(0)]));
  const total = plus(used, requested);
  const exceeded = asked.filter(
    (name) => compareQuantities(total.get(name) ?? count(0), hard.get(name) ?? count(0)) > 0,
  );
  if (exceeded.length > 0) {
    const show = (amounts: Amounts): string =>
      exceeded.map((name) => `${name}=${formatQuantity(amounts.get(name) ?? count(0))}`).join();
    return {
      why: `exceeded quota: ${refOf(quota).name}, requested: ${show(requested)}, used: ${show(used)}, limited: ${show(hard)}`,
      isExcess: true,
    };
  }
  if (asked.some((name) => !counted.has(name)) && !cluster.isNewNamespace(namespace)) {
    const message = `${describeRef(refOf(quota))} gets a new limit, and how much of that is in use is not known yet.`;
    review.remark({ unchecked: [{ code: 'quota-usage', message }] });
  }
  return undefined;
}
