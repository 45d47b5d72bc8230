// No table of makers is whole. What could yet make a missing object keeps a warning from being certain.
import { describeRef, type ObjectRef, refKey, refOf, sameKind } from '../../../apiserver/meta/object-ref.ts';
import { POD } from '../../../cluster/admission/kinds.ts';
import { describeRelease, type Release, releaseKey } from '../../../release/release.ts';
import { type JsonObject, listIn, scalarsIn } from '../../../value/json.ts';
import { unknownIdentity } from '../../rehearse/unknown-values.ts';
import type { RehearsedChange } from '../check.ts';
import type { Edit } from '../graph/graph.ts';
import { ARGO_ROLLOUT, GATEWAY, isCustom, JOB, REFERENCE_GRANT, ROUTES, SCALED_OBJECT } from '../graph/kinds.ts';
import { type Reference, referencesOfPods } from '../graph/references.ts';
import type { PodTemplate } from '../graph/templates.ts';
import { entitledAmong } from './rights.ts';
import type { Lack, Targets } from './targets.ts';

/** These make none of the objects that are looked for, or only what a render shows. */
const INERT_KINDS = [
  ...ROUTES,
  REFERENCE_GRANT,
  SCALED_OBJECT,
  ARGO_ROLLOUT,
  ...['Application', 'ApplicationSet', 'AppProject'].map((kind) => ({ group: 'argoproj.io', kind })),
  ...['ServiceMonitor', 'PodMonitor', 'PrometheusRule'].map((kind) => ({ group: 'monitoring.coreos.com', kind })),
  { group: 'autoscaling.k8s.io', kind: 'VerticalPodAutoscaler' },
];

export interface Suspect {
  readonly ref: ObjectRef;
  readonly object: JsonObject;
  readonly isNew: boolean;
}

/** The custom resources that the change writes, and whose operators could make anything. */
export function operatedIn({ objects, graph }: RehearsedChange): Suspect[] {
  return [...objects].flatMap(([{ ref, manifest, leavesGit }, { outcome }]) => {
    const isInert = ref.group.endsWith('.toolkit.fluxcd.io') || INERT_KINDS.some((kind) => sameKind(ref, kind));
    if (!isCustom(ref) || isInert || leavesGit || outcome === 'unchanged') return [];
    return { ref, object: manifest.object, isNew: !graph.editOf(ref)?.before };
  });
}

/** A part of the change that no render shows, as a clause that follows "unless". */
export function unrenderedDoubt({ releases, objects }: RehearsedChange, kind: string): string | undefined {
  const unknown = [...objects.keys()].find(
    ({ ref, manifest }) => manifest.partial ?? (ref.kind === kind && unknownIdentity(manifest)),
  );
  const release = releases.head.find(({ failure, options }) => failure && !options.isSetOff) ?? unknown?.release;
  return release && `${describeRelease(release.id)}, which is not wholly known, brings it`;
}

/** A clause that follows "unless". Undefined if nothing could make what the reference lacks. */
export async function doubtAbout(
  change: RehearsedChange,
  targets: Targets,
  { to, key }: Reference,
  lack: Lack,
): Promise<string | undefined> {
  if (lack.doubt) return lack.doubt;
  if (lack.part === 'port' || lack.maker) return undefined;
  if (lack.part === 'grant') return unrenderedDoubt(change, REFERENCE_GRANT.kind);
  const { graph, admission } = change;
  const isWhole = lack.part === 'object';
  const makes = (ref: ObjectRef): string => `${describeRef(ref)} ${isWhole ? 'makes' : 'adds'} it`;
  const names = ({ ref, object, isNew }: Suspect): boolean =>
    refKey(ref) !== refKey(to) &&
    ((isWhole && isNew && [to.namespace, ''].includes(ref.namespace) && to.name.startsWith(ref.name)) ||
      scalarsIn(object.spec).some((text) => mentions(text, to.name)));
  const resource = operatedIn(change).find(
    (each) => (!targets.makers.isKnown(each.ref) || sameKind(each.ref, GATEWAY)) && names(each),
  );
  if (resource) return makes(resource.ref);

  const changed = (await graph.templateEdits()).map(({ after }) => after).filter((each) => each !== undefined);
  // A workload that ran before the change, and made nothing, does not undo a removal.
  const around = lack.cause ? [] : (await graph.templates(to.namespace, 'after')).templates;
  const isFree = (each: PodTemplate): boolean => !each.isIdle && !waitsFor(each, to, lack, key);
  const job = changed.find(
    (each) => (sameKind(each.ref, JOB) || sameKind(each.ref, POD)) && isFree(each) && names({ ...each, isNew: true }),
  );
  if (job) return makes(job.ref);
  const resources = admission.surroundings.cluster.kinds.anyVersionOf(to)?.plural ?? `${to.kind.toLowerCase()}s`;
  const wanted = (isWhole ? ['create'] : ['update', 'patch']).map((verb) => ({
    verb,
    group: to.group,
    resource: resources,
    name: to.name,
  }));
  const entitled = (await entitledAmong(change, [...changed, ...around], wanted, to.namespace)).find(isFree);
  if (entitled) return makes(entitled.ref);
  if (!isWhole) return undefined;
  const isNewNamespace = admission.surroundings.cluster.isNewNamespace(to.namespace);
  return unrenderedDoubt(change, to.kind) ?? (isNewNamespace ? 'something puts it in each new Namespace' : undefined);
}

/** What could end a live object's need before a removal hurts it, as a clause that follows "unless". */
export async function doubtAboutNeed(
  { releases, graph, after }: RehearsedChange,
  { from }: Reference,
  cause: Edit,
): Promise<string | undefined> {
  const ref = refOf(from);
  if (graph.editOf(ref)) return undefined;
  if ((await after.get(ref)).state !== 'present') return 'the live data is out of date';
  if (sameKind(ref, JOB)) return 'it finishes first';
  const isCause = ({ id }: Release): boolean => releaseKey(id) === releaseKey(cause.release.id);
  const cleansUp = !releases.head.some(isCause) && releases.base?.find(isCause)?.removalHooks?.length;
  return cleansUp ? `a hook of ${describeRelease(cause.release.id)} cleans up first` : undefined;
}

/** Such a Pod cannot make what it needs to start. An init container runs before the others get their variables. */
function waitsFor(template: PodTemplate, to: ObjectRef, { part }: Lack, key: string | undefined): boolean {
  const startsEarly = ({ use, at }: Reference): boolean =>
    use === 'env' && at.includes('containers') && listIn(template.spec, 'initContainers').length > 0;
  return referencesOfPods(template).some(
    (each) =>
      refKey(each.to) === refKey(to) &&
      (part === 'object' || each.key === key) &&
      !each.isOptional &&
      !startsEarly(each),
  );
}

/** As a word of its own, as in `--secret-name=web-tls`. */
function mentions(text: string, name: string): boolean {
  return text.includes(name) && text.split(/[^\w.-]+/).includes(name);
}
