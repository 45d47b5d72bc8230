import { customKindOf } from '../../apiserver/custom/definition.ts';
import {
  CRD,
  describeRef,
  NAMESPACE,
  type ObjectRef,
  refKey,
  refOf,
  sameKind,
} from '../../apiserver/meta/object-ref.ts';
import { CLAIM, VOLUME } from '../../cluster/admission/kinds.ts';
import { objectOf } from '../../cluster/cluster.ts';
import type { Unchecked } from '../../release/report/report.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import type { Findings } from '../findings/findings.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';

const STATEFUL_SET = { group: 'apps', kind: 'StatefulSet' };
const RETAIN = "To keep the data, first set the volume's persistentVolumeReclaimPolicy to Retain.";

interface Loss {
  readonly certain: boolean;
  readonly message: string;
}

/** Warns on each object whose deployment deletes a volume's data. */
export async function checkDataLoss(change: RehearsedChange): Promise<CheckFinding[]> {
  const deleted = new Set([...change.objects].flatMap(([{ ref }, found]) => (isDeleted(found) ? refKey(ref) : [])));
  const { kinds } = change.admission.surroundings.cluster;
  const isCustom = (ref: ObjectRef): boolean => sameKind(ref, CRD) || kinds.isDefined(ref);
  const findings = [...change.objects.keys()]
    .filter(
      ({ ref }) => (deleted.has(refKey(ref)) && (mayHoldData(ref) || isCustom(ref))) || sameKind(ref, STATEFUL_SET),
    )
    .map(async (object) =>
      (await lossesOf(object.ref, deleted, change)).map((loss): CheckFinding => {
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

function isDeleted({ outcome, warnings = [] }: Findings): boolean {
  return outcome === 'delete' || warnings.some(({ code }) => code === 'recreated');
}

function mayBeKept(found: Findings | undefined): boolean {
  return found?.warnings?.some(({ code, certain }) => code === 'recreated' && certain === false) ?? false;
}

async function lossesOf(
  ref: ObjectRef,
  deleted: ReadonlySet<string>,
  change: RehearsedChange,
): Promise<(Loss | Unchecked)[]> {
  const live = objectOf(await change.before.get(ref));
  if (!live || isTerminating(live)) return [];
  if (sameKind(ref, CLAIM)) return claimLoss(live, change);
  if (sameKind(ref, VOLUME)) return volumeLoss(live, deleted, change);
  if (!mayHoldData(ref)) {
    const { losses, gap } = await lossesAmong(ref.namespace, (claim) => isOwnedBy(live, claim), deleted, change);
    // Few custom resources own a claim, so this doubt does not block.
    const message = `Whether ${describeRef(ref)} owns claims that are deleted with it: ${gap}.`;
    return gap === undefined ? losses : [...losses, { code: 'object-skipped', message }];
  }
  const takes = sameKind(ref, NAMESPACE)
    ? (): boolean => true
    : claimsLeaving(live, deleted.has(refKey(ref)) ? undefined : (objectOf(await change.after.get(ref)) ?? live));
  if (!takes) return [];
  const { losses, gap } = await lossesAmong(ref.namespace || ref.name, takes, deleted, change);
  const unseen = { certain: false, message: `Claims may be deleted with this, and their data with them: ${gap}.` };
  return gap === undefined ? losses : [...losses, unseen];
}

/** Of the claims that go with another object. One that the change itself deletes has its own warning. */
async function lossesAmong(
  namespace: string,
  takes: (claim: JsonObject) => boolean,
  deleted: ReadonlySet<string>,
  change: RehearsedChange,
): Promise<{ losses: Loss[]; gap: string | undefined }> {
  const { objects, gap } = await change.before.list(CLAIM, namespace);
  const claims = objects.filter((claim) => takes(claim) && !isTerminating(claim) && !deleted.has(refKey(refOf(claim))));
  return { losses: (await Promise.all(claims.map((claim) => claimLoss(claim, change)))).flat(), gap };
}

/** The garbage collector spares a claim that has another owner. A CRD takes all its objects with it. */
function isOwnedBy(owner: JsonObject, claim: JsonObject): boolean {
  const references = objectsIn(claim, 'metadata', 'ownerReferences');
  const goes = (reference: JsonObject): boolean =>
    sameKind(refOf(owner), CRD)
      ? sameKind(refOf(reference), customKindOf(owner))
      : reference.uid === getIn(owner, 'metadata', 'uid');
  return references.length > 0 && references.every(goes);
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
async function volumeLoss(volume: JsonObject, deleted: ReadonlySet<string>, change: RehearsedChange): Promise<Loss[]> {
  const [policy, holder] = [destroyingPolicy(volume), objectIn(volume, 'spec', 'claimRef')];
  if (!policy || !holder) return [];
  const ref = { ...CLAIM, namespace: stringIn(holder, 'namespace') ?? '', name: stringIn(holder, 'name') ?? '' };
  if (deleted.has(refKey(ref))) return [];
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

function isTerminating(object: JsonObject): boolean {
  return Boolean(getIn(object, 'metadata', 'deletionTimestamp'));
}
