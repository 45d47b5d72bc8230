// One sentence for each lack: what needs what, and when it bites.
import { describeRef, refKey, refOf } from '../../../apiserver/meta/object-ref.ts';
import { namesOf } from '../consequence.ts';
import type { Reference, Use } from '../graph/references.ts';
import type { Lack } from './targets.ts';

export interface Breakage {
  readonly reference: Reference;
  readonly lack: Lack;
  /** The change adds the reference. Otherwise it takes the target away. */
  readonly isNew: boolean;
  /** The change makes new Pods of the workload. */
  readonly bitesAtOnce: boolean;
}

const EFFECTS: Record<Exclude<Use, 'env' | 'volume' | 'account' | 'claim'>, string> = {
  'pull-secret': 'an image that needs this login cannot be pulled',
  ingress: 'requests for that backend fail',
  route: 'requests for that backend fail',
  scale: 'nothing is scaled',
  webhook: 'every write that the webhook matches is refused',
  'optional-webhook': 'the webhook is passed over',
  conversion: 'objects of that kind cannot be read or written in another version',
  api: 'that API fails, and no Namespace can be deleted',
  role: 'the binding grants nothing',
};
const POD_EFFECTS = { env: 'start', volume: 'start', account: 'be created', claim: 'be scheduled' } as const;

export function describeNeed({ to, key, port }: Reference, part: Lack['part']): string {
  if (part === 'key') return `the key ${key} of ${describeRef(to)}`;
  if (part === 'port') return `the port ${port} of ${describeRef(to)}`;
  return part === 'grant' ? `a ReferenceGrant for ${describeRef(to)}` : describeRef(to);
}

/** Of breakages that have one cause, one lack and one effect. */
export function sentenceOf(
  all: readonly [Breakage, ...Breakage[]],
  doubt: string | undefined,
): { message: string; fix: string } {
  const [{ reference, lack }] = all;
  const { text, areSeveral } = namesOf(all.map(({ reference: { from } }) => refOf(from)));
  const need = `${text} ${areSeveral ? 'need' : 'needs'} ${describeNeed(reference, lack.part)}`;
  const effect = reference.isUnused
    ? 'no Pod can start once a container mounts that volume'
    : `${effectOf(all[0])}${doubt ? `, unless ${doubt}` : ''}`;
  const message = `${need}, ${whyMissing(all[0])}, so ${effect}.`;
  return { message, fix: fixOf(all[0], text) };
}

function whyMissing({ reference: { to }, lack: { part, cause, maker }, isNew }: Breakage): string {
  if (maker) return `which ${describeRef(maker)} ${isNew ? 'does not list' : 'no longer lists'}`;
  if (part === 'key' || part === 'port') return isNew ? 'which does not have it' : 'which this change removes';
  if (!cause) return 'which neither the cluster nor this change has';
  if (part === 'grant' || refKey(cause.ref) === refKey(to)) return 'which this change removes';
  return cause.after ? `which ${describeRef(cause.ref)} no longer makes` : `which goes with ${describeRef(cause.ref)}`;
}

export function effectOf({ reference: { use }, bitesAtOnce }: Breakage): string {
  if (use !== 'env' && use !== 'volume' && use !== 'account' && use !== 'claim') return EFFECTS[use];
  const effect = POD_EFFECTS[use];
  return bitesAtOnce ? `the new Pods cannot ${effect}` : `no Pod can ${effect} from the next restart or run on`;
}

function fixOf({ reference: { use }, lack: { part, maker }, isNew }: Breakage, sufferers: string): string {
  if (!isNew) return `Keep it until ${sufferers} can do without it.`;
  if (part === 'grant') return "Add a ReferenceGrant for this route to the Service's namespace.";
  if (part === 'port') return 'Name a port that the Service has.';
  const otherwise =
    use === 'env' || use === 'volume' ? 'correct the name, or set optional: true' : 'or correct the name';
  if (part === 'key') return `Add the key${maker ? ` to ${describeRef(maker)}` : ''}, ${otherwise}.`;
  return `Add it, ${otherwise}. If something makes it later, list it under made-later.`;
}
