import { UNTRACKED } from './application.ts';
import { fieldPath } from '../../apiserver/fields/path.ts';
import { CRD, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import type { ArgoCdOptions } from '../../release/options.ts';
import { type JsonObject, withIn } from '../../value/json.ts';
import type { ManagedObject } from '../deployer.ts';
import { annotationOf, inject, labelOf } from '../metadata.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const INSTALLATION_ID = 'argocd.argoproj.io/installation-id';
const TRACKING_LABEL = 'app.kubernetes.io/instance';
const LONGEST_LABEL = 63;

/** A manifest with the marks by which Argo CD knows an Application's objects. A base was sent with those that are live. */
export function withTracking(object: JsonObject, managed: ManagedObject, manager: string, isBase = false): JsonObject {
  const { options, ref, manifest, base, live, owners } = managed;
  if (annotationOf(object, UNTRACKED)) return withIn(object, ['metadata', 'annotations', UNTRACKED], undefined);
  const { tracking, trackingLabel: label = TRACKING_LABEL } = options.argocd ?? {};
  const [liveId, liveLabel] = [annotationOf(live, TRACKING_ID), labelOf(live, label)];
  const own = owners.filter((owner) => owner.manager === manager);
  const ownsLabel = own.some(({ fields }) => fields.has(fieldPath('metadata', 'labels', label)));
  const isInGit = labelOf(manifest, label) !== undefined || labelOf(base, label) !== undefined;
  // A CRD is marked only by the step that takes a namespace off a cluster-scoped object.
  const isLeftBare = sameKind(ref, CRD) && !refOf(manifest).namespace;
  const marked = (name: string | undefined, id: string | undefined): JsonObject => {
    const installation = (id && !isBase && tracking?.installationId) || annotationOf(live, INSTALLATION_ID);
    return inject(object, {
      labels: { [label]: name },
      annotations: { [TRACKING_ID]: id, [INSTALLATION_ID]: installation },
    });
  };
  if (!tracking) {
    const isMark = ownsLabel && (!isInGit || liveId === undefined || applicationIn(liveId) === liveLabel);
    return marked(isMark || label !== TRACKING_LABEL ? liveLabel : undefined, liveId);
  }

  // The default method depends on Argo CD's version, which only an object that it has deployed tells.
  const name = labelValue(tracking);
  const byLabel = tracking.method?.endsWith('label') ?? (ownsLabel && (!isInGit || (!liveId && liveLabel === name)));
  const byAnnotation = tracking.method?.startsWith('annotation') ?? (liveId !== undefined || own.length === 0);
  if (isBase || isLeftBare) return marked(byLabel && ownsLabel ? liveLabel : undefined, liveId);
  return marked(byLabel ? name : undefined, byAnnotation ? trackingId(tracking, managed) : undefined);
}

export function isTracked({ options, live }: ManagedObject): boolean {
  const { tracking, trackingLabel = TRACKING_LABEL } = options.argocd ?? {};
  if (annotationOf(live, TRACKING_ID) !== undefined) return true;
  return tracking?.method === 'label' && labelOf(live, trackingLabel) === tracking.instance;
}

/** The Application that the live object belongs to, if that is not the one which deploys it. */
export function otherApplication({ options, ref, live }: ManagedObject): string | undefined {
  const { release, argocd: { tracking, trackingLabel = TRACKING_LABEL } = {} } = options;
  if (tracking?.method === 'label' && !sameKind(ref, CRD)) {
    const label = labelOf(live, trackingLabel);
    return label && label !== labelValue(tracking) ? applicationIn(label) : undefined;
  }
  const id = annotationOf(live, TRACKING_ID);
  if (release === undefined || id === undefined || sameKind(ref, CRD)) return undefined;
  return applicationIn(id) === applicationIn(release) ? undefined : applicationIn(id);
}

type Tracking = NonNullable<ArgoCdOptions['tracking']>;

function trackingId({ instance }: Tracking, { options, ref, live }: ManagedObject): string {
  const spelled = (namespace = ''): string => `${instance}:${ref.group}/${ref.kind}:${namespace}/${ref.name}`;
  // Some versions give a cluster-scoped object no namespace here.
  return annotationOf(live, TRACKING_ID) === spelled() ? spelled() : spelled(ref.namespace || options.namespace);
}

function labelValue({ instance }: Tracking): string {
  return instance.length > LONGEST_LABEL ? instance.slice(0, LONGEST_LABEL).replace(/[-_.]+$/, '') : instance;
}

/** An id is `app:group/Kind:namespace/name`, and an Application outside Argo CD's namespace is `namespace_app`. */
function applicationIn(trackingId: string): string {
  return trackingId.split(':')[0]?.split('_').at(-1) ?? '';
}
