// A Service that never matched a template proves nothing, since operators make bare Pods. One that did, and no longer does, breaks.
import { describeRef, refKey, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { POD, SERVICE } from '../../cluster/admission/kinds.ts';
import { keptIn } from '../../value/grouping.ts';
import {
  equal,
  getIn,
  type Json,
  type JsonObject,
  objectIn,
  objectsIn,
  scalarsIn,
  stringIn,
} from '../../value/json.ts';
import type { CheckFinding, RehearsedChange } from './check.ts';
import { findingOn, namesOf, unreadOn } from './consequence.ts';
import type { Edit, TemplateEdit } from './graph/graph.ts';
import { STATEFUL_SET } from './graph/kinds.ts';
import { type PodTemplate, templateOf } from './graph/templates.ts';
import { operatedIn, unrenderedDoubt } from './references/doubts.ts';
import { entitledAmong } from './references/rights.ts';

/** Controllers add these to the Pods that they make. */
const ADDED_LABELS = [
  'pod-template-hash',
  'rollouts-pod-template-hash',
  'controller-revision-hash',
  'apps.kubernetes.io/pod-index',
  'job-name',
  'batch.kubernetes.io/job-name',
];
const POD_NAME = 'statefulset.kubernetes.io/pod-name';
const PASSING_KINDS = ['Job', 'CronJob'];
const LABELS_PODS = ['patch', 'update', 'create'].map((verb) => ({ verb, group: '', resource: 'pods' }));

/** One Service before and after, with the workloads around it. */
interface Scene {
  readonly old: JsonObject;
  readonly service: JsonObject;
  /** What it selected. */
  readonly had: readonly [PodTemplate, ...PodTemplate[]];
  /** All of the namespace, afterwards. */
  readonly templates: readonly PodTemplate[];
  readonly edits: readonly TemplateEdit[];
  readonly gap: string | undefined;
}

export async function checkSelectsNothing(change: RehearsedChange): Promise<CheckFinding[]> {
  const { graph } = change;
  const edits = await graph.templateEdits();
  const moved = edits.filter(({ before, after }) => before && !before.isIdle && !offersAll(after, before));
  const retargeted = graph.edits.filter(
    ({ ref, before, after }) => sameKind(ref, SERVICE) && before && after && !equal(aimOf(before), aimOf(after)),
  );
  const causes = new Map([...retargeted, ...moved.map(({ edit }) => edit)].map((edit) => [edit.ref.namespace, edit]));
  const findings = [...causes].map(async ([namespace, cause]) => {
    const services = await graph.list([SERVICE], namespace, 'after');
    const affected = services.objects.flatMap((service) => {
      const old = (graph.editOf(refOf(service)) ?? { before: service }).before;
      const isAffected =
        retargeted.some(({ after }) => after === service) || moved.some(({ before }) => selects(old, before));
      return old && isAffected && selectorOf(service) ? [{ old, service }] : [];
    });
    const unread = (gap: string | undefined): CheckFinding[] =>
      gap === undefined ? [] : [unreadOn(cause, `Whether each Service keeps its Pods: ${gap}.`)];
    if (affected.length === 0) return unread(services.gap);
    const [before, { templates, gap }] = await Promise.all([
      graph.templates(namespace, 'before'),
      graph.templates(namespace, 'after'),
    ]);
    const found = affected.map(async ({ old, service }) => {
      const [first, ...rest] = before.templates.filter(
        (each) => !each.isIdle && !PASSING_KINDS.includes(each.ref.kind) && selects(old, each),
      );
      if (!first) return unread(gap);
      const scene = { old, service, had: [first, ...rest], templates, edits, gap } as const;
      const has = templates.filter((each) => selects(service, each));
      const lasting = has.filter(({ ref, isIdle }) => !isIdle && !PASSING_KINDS.includes(ref.kind));
      if (lasting.length > 0) return lostPorts(scene, lasting, change);
      // Scaling to zero is taken to be meant.
      const isScaledDown = scene.had.every(({ ref }) => has.some((each) => refKey(each.ref) === refKey(ref)));
      return isScaledDown || !wasServed(scene) ? [] : lostPods(scene, has, change);
    });
    return [...unread(services.gap), ...(await Promise.all(found)).flat()];
  });
  return (await Promise.all(findings)).flat();
}

const selectors = new WeakMap<JsonObject, [string, Json][] | undefined>();

function selectorOf(service: JsonObject): [string, Json][] | undefined {
  return keptIn(selectors, service, () => {
    const entries = Object.entries(objectIn(service, 'spec', 'selector') ?? {});
    return entries.length > 0 && getIn(service, 'spec', 'type') !== 'ExternalName' ? entries : undefined;
  });
}

function aimOf(service: JsonObject): Json {
  const ports = objectsIn(service, 'spec', 'ports').map(({ targetPort = null, protocol = null }) => [
    targetPort,
    protocol,
  ]);
  return [getIn(service, 'spec', 'selector') ?? null, ports];
}

function carries({ ref, labels }: PodTemplate, [key, value]: [string, Json]): boolean {
  if (key === POD_NAME) return sameKind(ref, STATEFUL_SET) && stringIn(value)?.replace(/-\d+$/, '') === ref.name;
  return getIn(labels, key) === value || (ADDED_LABELS.includes(key) && getIn(labels, key) === undefined);
}

function selects(service: JsonObject | undefined, template: PodTemplate | undefined): boolean {
  return (
    service !== undefined &&
    template !== undefined &&
    selectorOf(service)?.every((entry) => carries(template, entry)) === true
  );
}

/** Each as `name/protocol`. An init container counts only if it keeps running. */
function namedPortsOf({ spec }: PodTemplate): string[] {
  const sidecars = objectsIn(spec, 'initContainers').filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [...objectsIn(spec, 'containers'), ...sidecars]
    .flatMap((container) => objectsIn(container, 'ports'))
    .flatMap((port) => portKey(port.name, port) ?? []);
}

function portKey(name: Json | undefined, port: JsonObject): string | undefined {
  return typeof name === 'string' ? `${name}/${stringIn(port, 'protocol') ?? 'TCP'}` : undefined;
}

/** A number is used unchecked, so only a name can be lost. */
function reaches(port: JsonObject, templates: readonly PodTemplate[]): boolean {
  const key = portKey(port.targetPort, port);
  return key === undefined || templates.some((each) => namedPortsOf(each).includes(key));
}

/** A headless Service gives its Pods' addresses even where it reaches none of their ports. */
function wasServed({ old, had }: Scene): boolean {
  return (
    getIn(old, 'spec', 'clusterIP') === 'None' || objectsIn(old, 'spec', 'ports').some((port) => reaches(port, had))
  );
}

function offersAll(next: PodTemplate | undefined, old: PodTemplate): boolean {
  if (!next) return false;
  const ports = namedPortsOf(next);
  return (
    Object.entries(old.labels).every((entry) => carries(next, entry)) &&
    namedPortsOf(old).every((port) => ports.includes(port))
  );
}

/** Whether Pods of the old template stay until someone replaces them. */
function keepsOldPods({ ref, object: { spec } }: PodTemplate): boolean {
  return (
    ['ReplicaSet', 'ReplicationController'].includes(ref.kind) ||
    getIn(spec, 'paused') === true ||
    getIn(spec, 'updateStrategy', 'type') === 'OnDelete' ||
    Boolean(getIn(spec, 'updateStrategy', 'rollingUpdate', 'partition'))
  );
}

/** The Service's own edit if it alone would do the harm, or else that of a workload which it selected. */
function causeOf({ service, had, edits }: Scene, isOwn: boolean, { graph }: RehearsedChange): Edit | undefined {
  const own = graph.editOf(refOf(service));
  const theirs = had.flatMap(
    ({ ref, object }) =>
      edits.find(({ before }) => before && refKey(before.ref) === refKey(ref))?.edit ??
      graph.deletionOf(ref, object) ??
      [],
  );
  return isOwn ? (own ?? theirs[0]) : (theirs[0] ?? own);
}

/** What could keep Pods behind the Service, as a clause that follows "unless". */
async function doubtOf({ service, had, templates, gap }: Scene, change: RehearsedChange): Promise<string | undefined> {
  const { namespace } = refOf(service);
  const stays = templates.filter(({ ref }) => had.some((each) => refKey(each.ref) === refKey(ref)));
  if (stays.some(keepsOldPods)) return 'the old Pods stay';
  if (gap !== undefined) return 'a workload that the live data does not show takes over';
  const unwritten = [...change.objects].find(
    ([{ ref, manifest, leavesGit }, { outcome }]) =>
      !leavesGit &&
      outcome !== 'unchanged' &&
      ref.namespace === namespace &&
      !change.graph.editOf(ref) &&
      selects(service, templateOf(manifest.object)),
  );
  if (unwritten) return `${describeRef(unwritten[0].ref)} is deployed`;
  const pods = (await change.before.list(POD, namespace)).objects.map((pod) => templateOf(pod));
  if (pods.some((pod) => pod && !change.graph.editOf(pod.ref) && selects(service, pod)))
    return 'its bare Pods serve it';
  return unrenderedDoubt(change, had[0].ref.kind)?.replace(/it$/, 'others');
}

/** `standby`: a workload that the Service still selects, and that has no Pods or has them only at times. */
async function lostPods(
  scene: Scene,
  [standby]: readonly PodTemplate[],
  change: RehearsedChange,
): Promise<CheckFinding[]> {
  const { old, service, had, templates, edits } = scene;
  const [ref, selector] = [refOf(service), selectorOf(service) ?? []];
  const isOwn = !had.some((each) => selects(service, each));
  const cause = causeOf(scene, isOwn, change);
  if (!cause) return [];
  const stay = templates.filter((each) => had.some((one) => refKey(one.ref) === refKey(each.ref)));
  const successors = edits.flatMap(({ before, after }) =>
    !before && after?.ref.namespace === ref.namespace && had.some((each) => runsSameImage(each, after)) ? after : [],
  );
  const nearest = [...stay, ...successors].find((each) => !selects(service, each));
  const values = selector.map(([, value]) => value);
  const resource = operatedIn(change).find(
    (each) =>
      each.ref.namespace === ref.namespace &&
      [each.ref.name, ...scalarsIn(each.object.spec)].some((text) => values.includes(text)),
  );
  const isNewKey = ([key]: [string, Json]): boolean =>
    getIn(old, 'spec', 'selector', key) === undefined &&
    !templates.some(({ labels }) => getIn(labels, key) !== undefined);
  const labeller = nearest && (await entitledAmong(change, [nearest], LABELS_PODS, ref.namespace)).length > 0;
  const isOperators = selector
    .filter(isNewKey)
    .some(([key]) => key.includes('/') && !key.startsWith('app.kubernetes.io/'));
  const doubt =
    (resource && `${describeRef(resource.ref)} makes such Pods`) ??
    (labeller || isOperators ? 'something labels Pods for it' : undefined) ??
    (standby && `${describeRef(standby.ref)} is running`) ??
    (await doubtOf(scene, change));

  const { text } = namesOf(had.map((each) => each.ref));
  const keys = nearest
    ? selector
        .filter((entry) => !carries(nearest, entry))
        .map(([key]) => key)
        .sort()
    : [];
  const loss = nearest
    ? `as its selector and ${describeRef(nearest.ref)} now differ in the label ${keys.join(', ')}`
    : 'which this change removes';
  const when = isOwn || stay.length === 0 ? 'at once' : 'once the old Pods are replaced';
  return [
    findingOn(cause, {
      code: 'selects-nothing',
      // A workload that goes with no successor is removed on purpose.
      certain: nearest !== undefined && !doubt,
      message: `${describeRef(ref)} loses the Pods of ${text}, ${loss}, so its requests fail ${when}${doubt ? `, unless ${doubt}` : ''}.`,
      fix: nearest ? "Make the Service's selector and the Pods' labels agree." : 'Remove the Service too.',
      at: sameKind(cause.ref, SERVICE) ? ['spec', 'selector'] : [...had[0].at, 'metadata', 'labels'],
    }),
  ];
}

function runsSameImage(a: PodTemplate, b: PodTemplate): boolean {
  const [first, second] = [a, b].map(({ spec }) =>
    stringIn(objectsIn(spec, 'containers')[0], 'image')?.replace(/[:@][^/]*$/, ''),
  );
  return first === second && !PASSING_KINDS.includes(b.ref.kind);
}

async function lostPorts(scene: Scene, has: readonly PodTemplate[], change: RehearsedChange): Promise<CheckFinding[]> {
  const { old, service, had } = scene;
  const findings = objectsIn(service, 'spec', 'ports').map(async (port, index) => {
    const worked = objectsIn(old, 'spec', 'ports').some(
      (each) => (each.port === port.port || each.name === port.name) && reaches(each, had),
    );
    const isOwn = !reaches(port, had) || !had.some((each) => selects(service, each));
    const cause = worked && !reaches(port, has) && causeOf(scene, isOwn, change);
    if (!cause) return [];
    const doubt = await doubtOf(scene, change);
    const { text, areSeveral } = namesOf(has.map(({ ref }) => ref));
    const lack = `sends to the port named ${stringIn(port, 'targetPort')}, which ${text} ${areSeveral ? 'do' : 'does'} not have after this change`;
    const when = isOwn ? 'at once' : 'once the old Pods are replaced';
    return [
      findingOn(cause, {
        code: 'selects-nothing',
        certain: !doubt,
        message: `${describeRef(refOf(service))} ${lack}, so requests to it fail ${when}${doubt ? `, unless ${doubt}` : ''}.`,
        fix: "Give the Service's targetPort and the container's port the same name and protocol.",
        at: sameKind(cause.ref, SERVICE)
          ? ['spec', 'ports', index, 'targetPort']
          : [...had[0].at, 'spec', 'containers'],
      }),
    ];
  });
  return (await Promise.all(findings)).flat();
}
