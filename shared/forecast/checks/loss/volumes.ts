import {
  CRD,
  describeRef,
  NAMESPACE,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../../../apiserver/meta/object-ref.ts';
import { CLAIM, VOLUME } from '../../../cluster/admission/kinds.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import type { Unchecked } from '../../../release/report/report.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../value/json.ts';
import type { ReleaseObject } from '../../rehearse/release-objects.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { STATEFUL_SET } from '../graph/kinds.ts';
import { type Cascade, isTerminating, mayBeKept } from './cascade.ts';

const RETAIN = "To keep the data, first set the volume's persistentVolumeReclaimPolicy to Retain.";

interface Loss {
  readonly certain: boolean;
  readonly message: string;
}

/** Warns on each object whose deployment deletes a volume's data. */
export async function volumesLost(cascade: Cascade, change: RehearsedChange): Promise<CheckFinding[]> {
  const findings = [...change.objects.keys()]
    .filter(({ ref }) => cascade.deletes(ref) || sameKind(ref, STATEFUL_SET))
    .map(async (object) =>
      (await lossesOf(object, cascade, change)).map((loss): CheckFinding => {
        const subject = { release: object.release, ref: object.ref, apiVersion: object.apiVersion };
        if ('code' in loss) return { ...subject, unchecked: [loss] };
        const certain = loss.certain && !mayBeKept(change.objects.get(object));
        return { ...subject, warning: { code: 'data-loss', path: [], ...loss, certain, fix: RETAIN } };
      }),
    );
  return (await Promise.all(findings)).flat();
}

/** Whether Kubernetes itself may delete a volume with an object of this kind. */
export function mayHoldData(ref: ObjectRef): boolean {
  return [CLAIM, VOLUME, NAMESPACE, STATEFUL_SET].some((kind) => sameKind(ref, kind));
}

async function lossesOf(
  subject: ReleaseObject,
  cascade: Cascade,
  change: RehearsedChange,
): Promise<(Loss | Unchecked)[]> {
  const { ref } = subject;
  const live = objectOf(await change.before.get(ref));
  if (!live || isTerminating(live)) return [];
  if (sameKind(ref, CLAIM)) return claimLoss(live, change);
  if (sameKind(ref, VOLUME)) return volumeLoss(live, cascade, change);
  const isDeleted = cascade.deletes(ref);
  const next = isDeleted ? undefined : (objectOf(await change.after.get(ref)) ?? live);
  const leaves = sameKind(ref, STATEFUL_SET) ? claimsLeaving(live, next) : undefined;
  if (!isDeleted && !leaves) return [];

  const isNamespace = sameKind(ref, NAMESPACE);
  const isFar = cascade.remakesDeployer({ subject, live });
  const { byCause, gap } = await cascade.claimsIn(isNamespace ? ref.name : isFar ? '' : ref.namespace);
  // A claim that the change itself deletes is its own cause, and has its own warning.
  const lost = [...(byCause.get(refKey(ref)) ?? []), ...(leaves ? (byCause.get('') ?? []).filter(leaves) : [])];
  const losses = (await Promise.all(lost.map((claim) => claimLoss(claim, change)))).flat();
  if (gap === undefined) return losses;
  if (isNamespace || leaves)
    return [
      ...losses,
      { certain: false, message: `Claims may be deleted with this, and their data with them: ${gap}.` },
    ];
  // Few custom resources own a claim, so this doubt does not block. Hardly any built-in object does.
  const isCustom = sameKind(ref, CRD) || change.admission.surroundings.cluster.kinds.isDefined(ref);
  const message = `Whether ${describeRef(ref)} owns claims that are deleted with it: ${gap}.`;
  return isCustom ? [...losses, { code: 'object-skipped', message }] : losses;
}

/** The volume's own policy decides what becomes of the data, and not that of its class. */
async function claimLoss(claim: JsonObject, { before, after }: RehearsedChange): Promise<Loss[]> {
  const [name, phase] = [stringIn(claim, 'spec', 'volumeName'), stringIn(claim, 'status', 'phase')];
  if (phase === 'Lost' || (!name && phase !== 'Bound')) return [];
  const size =
    stringIn(claim, 'status', 'capacity', 'storage') ?? stringIn(claim, 'spec', 'resources', 'requests', 'storage');
  const subject = `${describeRef(refOf(claim))}${size ? ` (${size})` : ''} is deleted`;
  const ref = { ...VOLUME, namespace: '', name: name ?? '' };
  const found = name ? await before.get(ref) : undefined;
  if (found?.state !== 'present') {
    if (found?.state === 'absent' && phase !== 'Bound') return [];
    const why = found && 'reason' in found ? found.reason : 'the live data lacks the volume';
    return [{ certain: false, message: `${subject}, and its data too unless its volume is retained: ${why}.` }];
  }
  const holder = objectIn(found.object, 'spec', 'claimRef');
  if (phase !== 'Bound' && (holder?.name !== refOf(claim).name || holder.namespace !== refOf(claim).namespace))
    return [];
  const policy = destroyingPolicy(objectOf(await after.get(ref)) ?? found.object);
  if (policy)
    return [{ certain: true, message: `${subject}, and its data too: the volume ${name} has the policy ${policy}.` }];
  const message = `${subject}, and its data too if that happens before this change has made the volume ${name} retained.`;
  return destroyingPolicy(found.object) ? [{ certain: false, message }] : [];
}

/** A volume that is bound outlasts its own deletion for as long as its claim stays. */
async function volumeLoss(volume: JsonObject, cascade: Cascade, change: RehearsedChange): Promise<Loss[]> {
  const [policy, holder] = [destroyingPolicy(volume), objectIn(volume, 'spec', 'claimRef')];
  if (!policy || !holder) return [];
  const ref = { ...CLAIM, namespace: stringIn(holder, 'namespace') ?? '', name: stringIn(holder, 'name') ?? '' };
  if (cascade.deletes(ref)) return [];
  const certain = (await change.after.get(ref)).state === 'absent';
  const when = certain ? '' : `, once ${describeRef(ref)} is gone`;
  const message = `${describeRef(refOf(volume))} has the policy ${policy}, so its data is deleted with it${when}.`;
  return [{ certain, message }];
}

/** Picks the claims that a StatefulSet's retention policy deletes. Without `next`, the set itself is deleted. */
function claimsLeaving(live: JsonObject, next: JsonObject | undefined): ((claim: JsonObject) => boolean) | undefined {
  const policy = objectIn(next ?? live, 'spec', 'persistentVolumeClaimRetentionPolicy');
  if (policy?.[next ? 'whenScaled' : 'whenDeleted'] !== 'Delete') return undefined;
  const [was, is] = [ordinalsOf(live), next && ordinalsOf(next)];
  if (is && is.start <= was.start && is.end >= was.end) return undefined;
  const within = ({ start, end }: typeof was, ordinal: number): boolean => ordinal >= start && ordinal < end;
  const prefixes = objectsIn(live, 'spec', 'volumeClaimTemplates').map(
    (template) => `${refOf(template).name}-${refOf(live).name}`,
  );
  if (prefixes.length === 0) return undefined;
  return (claim) => {
    const [, prefix = '', ordinal] = /^(.*)-(\d+)$/.exec(refOf(claim).name) ?? [];
    return prefixes.includes(prefix) && (!is || (within(was, Number(ordinal)) && !within(is, Number(ordinal))));
  };
}

function ordinalsOf(set: JsonObject): { start: number; end: number } {
  const start = Number(getIn(set, 'spec', 'ordinals', 'start') ?? 0);
  return { start, end: start + Number(getIn(set, 'spec', 'replicas') ?? 1) };
}

function destroyingPolicy(volume: JsonObject): string | undefined {
  const policy = stringIn(volume, 'spec', 'persistentVolumeReclaimPolicy');
  return policy === 'Retain' ? undefined : policy;
}
