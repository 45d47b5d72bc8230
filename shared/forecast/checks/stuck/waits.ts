// Flux deploys nothing of a release until all in its `dependsOn` are ready, and none is ready while a health check fails.
import { describeRef, type ObjectRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { objectOf } from '../../../cluster/cluster.ts';
import { releaseKey } from '../../../release/release.ts';
import { refIn } from '../../../tools/flux/references.ts';
import { declarersOf, DEPLOYING_KINDS } from '../../../tools/flux/secret-sources.ts';
import { dependenciesOf, releaseIdOf } from '../../../tools/flux/spec.ts';
import { equal, getIn, type JsonObject, objectIn, objectsIn, stringIn } from '../../../value/json.ts';
import type { CheckFinding, RehearsedChange } from '../check.ts';
import { type Consequence, findingOn } from '../consequence.ts';
import type { Edit } from '../graph/graph.ts';
import { JOB } from '../graph/kinds.ts';

interface Wait {
  readonly field: 'dependsOn' | 'healthChecks';
  readonly to: ObjectRef;
}

/** With these reasons, a release that is not ready has not failed by itself. */
const NO_FAILURES = ['Progressing', 'DependencyNotReady'];

/** Warns where a Flux release comes to wait for ever, or gets a change while it waits for one that is failing. */
export async function checkWaits(change: RehearsedChange): Promise<CheckFinding[]> {
  const edits = change.graph.edits.filter(({ before, after }) => !equal(before, after));
  const firsts = new Map(edits.toReversed().map((edit) => [releaseKey(edit.release.id), edit]));
  const findings = await Promise.all([
    edits.some(({ after }) => !after) ? lostWaits(change) : [],
    ...edits
      .filter(({ ref }) => DEPLOYING_KINDS.some((kind) => sameKind(ref, kind)))
      .map((edit) => newWaits(edit, change)),
    ...[...firsts.values()].map((edit) => heldBack(edit, change)),
  ]);
  return findings.flat();
}

function waitsOf(object: JsonObject | undefined, { admission }: RehearsedChange): Wait[] {
  if (!object || getIn(object, 'spec', 'suspend') === true) return [];
  const { kinds } = admission.surroundings.cluster;
  // `wait` replaces the health checks, and with a kubeConfig they are of another cluster.
  const areChecked = getIn(object, 'spec', 'wait') !== true && !getIn(object, 'spec', 'kubeConfig');
  const checked = (areChecked ? objectsIn(object, 'spec', 'healthChecks') : [])
    .map((entry) => refIn(entry, refOf({ apiVersion: entry.apiVersion || 'apps/v1' }).group, ''))
    .map((ref) => (kinds.isNamespaced(ref) ? ref : { ...ref, namespace: '' }))
    .filter((ref) => ref.namespace !== '' || !kinds.isNamespaced(ref));
  return [
    ...dependenciesOf(object).map((to): Wait => ({ field: 'dependsOn', to })),
    ...checked.map((to): Wait => ({ field: 'healthChecks', to })),
  ];
}

function endlessWait(from: ObjectRef, { field, to }: Wait, why: string, certain: boolean): Consequence {
  const message =
    field === 'dependsOn'
      ? `${describeRef(from)} depends on ${describeRef(to)}, which ${why}, so Flux deploys none of it from then on.`
      : `${describeRef(from)} checks the health of ${describeRef(to)}, which ${why}, so it never gets ready, and all that depends on it waits.`;
  return { code: 'release-stuck', certain, message, fix: `Correct or remove that entry of its ${field}.` };
}

async function lostWaits(change: RehearsedChange): Promise<CheckFinding[]> {
  const { graph, before } = change;
  // A HelmRelease waits only for others of its kind.
  const mayTakeOne = ({ ref, after }: Edit): boolean => !after && (!ref.namespace || ref.kind === 'HelmRelease');
  const kinds = DEPLOYING_KINDS.filter(({ kind }) => kind !== 'HelmRelease' || graph.edits.some(mayTakeOne));
  const { objects } = await graph.list(kinds, '', 'after');
  const findings = objects.flatMap((object) =>
    waitsOf(object, change).map(async (wait) => {
      const deletion = graph.deletionOf(wait.to);
      if (!deletion || (await before.get(wait.to)).state !== 'present') return [];
      return findingOn(deletion, endlessWait(refOf(object), wait, 'is deleted', !isPartlyUnseen(change)));
    }),
  );
  return (await Promise.all(findings)).flat();
}

async function newWaits(edit: Edit, change: RehearsedChange): Promise<CheckFinding[]> {
  if (equal(edit.before?.spec, edit.after?.spec)) return [];
  const objects = [...change.objects.keys()];
  const base = objects.find(({ ref }) => refKey(ref) === refKey(edit.ref))?.base?.object;
  const old = [edit.before, base && { ...base, metadata: { ...edit.ref } }].flatMap((each) => waitsOf(each, change));
  const added = waitsOf(edit.after, change).filter(
    ({ field, to }) =>
      !old.some((each) => each.field === field && refKey(each.to) === refKey(to)) && !to.name.includes('${'),
  );
  const findings = added.map(async (wait) => {
    const warn = (why: string, certain: boolean): CheckFinding =>
      findingOn(edit, { ...endlessWait(edit.ref, wait, why, certain), at: ['spec', wait.field] });
    if ((await change.after.get(wait.to)).state === 'absent') {
      // One that the change has and cannot write, or deletes, is told of by itself.
      if (objects.some(({ ref }) => refKey(ref) === refKey(wait.to))) return [];
      return warn('does not exist', !isPartlyUnseen(change) && (wait.field === 'dependsOn' || !mayMakeMore(change)));
    }
    const awaited = wait.field === 'dependsOn' ? await awaitedFrom([wait.to], change) : [];
    if (!awaited.some((each) => refKey(refOf(each)) === refKey(edit.ref))) return [];
    // One that is ready stays so, unless it must first reach the revision of a source that both have.
    return warn(
      'waits for it in turn',
      awaited.every((each) => sharesSource(each, edit.after)),
    );
  });
  return (await Promise.all(findings)).flat();
}

/** `edit` is the first of a release's. It may recover, and was failing before, so this does not block. */
async function heldBack(edit: Edit, change: RehearsedChange): Promise<CheckFinding[]> {
  const { id, after = [] } = edit.release;
  const [ref] = after.length > 0 ? declarersOf(id) : [];
  const own = ref && objectOf(await change.after.get(ref));
  if (!own) return [];
  const isTouched = (object: JsonObject): boolean => {
    const [written, key] = [change.graph.editOf(refOf(object)), releaseKey(releaseIdOf(refOf(object)))];
    return (
      !equal(written?.before?.spec, written?.after?.spec) ||
      change.releases.head.some((release) => releaseKey(release.id) === key && !release.options.isSetOff)
    );
  };
  // One that is ready lets the others go on, whatever it depends on itself, until a new revision of their source comes.
  const passesOn = (object: JsonObject): boolean => isUnready(object) || sharesSource(object, own);
  const isSuspended = (object: JsonObject): boolean =>
    getIn(object, 'spec', 'suspend') === true && sharesSource(object, own);
  const awaited = await awaitedFrom(dependenciesOf(own), change, passesOn);
  const cause = awaited.find((each) => isSuspended(each) || (isUnready(each, NO_FAILURES) && !isTouched(each)));
  if (!cause) return [];
  const [state, remedy] = isSuspended(cause) ? ['suspended', 'Resume'] : ['failing', 'Mend'];
  const name = describeRef(refOf(cause));
  const message = `${describeRef(ref)} waits for ${name}, which is ${state}, so this change is not deployed until that is over.`;
  return [findingOn(edit, { code: 'release-stuck', certain: false, message, fix: `${remedy} ${name} first.` })];
}

/** These releases and all that they depend on, as far as they can be read. */
async function awaitedFrom(
  refs: readonly ObjectRef[],
  { after }: RehearsedChange,
  passesOn = (_: JsonObject): boolean => true,
): Promise<JsonObject[]> {
  const reached = new Map(refs.map((ref) => [refKey(ref), ref]));
  const objects: JsonObject[] = [];
  for (const ref of reached.values()) {
    const object = objectOf(await after.get(ref));
    if (!object) continue;
    objects.push(object);
    if (passesOn(object)) for (const next of dependenciesOf(object)) reached.set(refKey(next), next);
  }
  return objects;
}

function isUnready(object: JsonObject, excused: readonly string[] = []): boolean {
  const ready = objectsIn(object, 'status', 'conditions').find(({ type }) => type === 'Ready');
  return ready?.status === 'False' && !excused.includes(stringIn(ready, 'reason') ?? '');
}

/** Only a Kustomization has a `sourceRef` of its own. */
function sharesSource(a: JsonObject, b: JsonObject = {}): boolean {
  const keyOf = (object: JsonObject): string | undefined => {
    const source = objectIn(object, 'spec', 'sourceRef');
    return source && refKey(refIn(source, '', refOf(object).namespace));
  };
  return keyOf(a) !== undefined && keyOf(a) === keyOf(b);
}

/** A release that was not rendered may hold anything. */
function isPartlyUnseen({ releases }: RehearsedChange): boolean {
  return releases.head.some(
    ({ failure, unchecked = [] }) => failure || unchecked.some(({ code }) => code === 'release-unrendered'),
  );
}

/** Whether the change writes a Job or an operator's object. */
function mayMakeMore({ graph }: RehearsedChange): boolean {
  return graph.edits.some(
    ({ ref, type, after }) =>
      after && (sameKind(ref, JOB) || (type.definition && !ref.group.endsWith('.toolkit.fluxcd.io'))),
  );
}
