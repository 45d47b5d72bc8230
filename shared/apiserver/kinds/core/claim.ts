import { forbidden } from '../../meta/status.ts';
import { getIn, type JsonObject, objectIn, stringIn, withIn } from '../../../value/json.ts';
import type { Behaviour } from '../behaviour.ts';
import { requireFields, ZERO } from '../../validation/checks.ts';
import { Cursor } from '../../validation/cursor.ts';
import { withFinalizer } from '../finalizers.ts';
import { dnsSubdomain } from '../../validation/formats.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkLabelSelector } from '../../validation/labels.ts';

const STORAGE = ['spec', 'resources', 'requests', 'storage'] as const;
const CLASS_ANNOTATION = ['metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class'] as const;
export const VOLUME_MODES = ['Block', 'Filesystem'];

export function checkAccessModes(modes: Cursor): void {
  modes.required('at least 1 access mode is required');
  const known = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];
  for (const mode of modes.texts) modes.holding(mode).oneOf(known);
  if (modes.texts.includes('ReadWriteOncePod') && modes.texts.some((mode) => mode !== 'ReadWriteOncePod')) {
    modes.forbidden('may not use ReadWriteOncePod with other access modes');
  }
}

export function checkClaimSpec(spec: Cursor, old?: Cursor): void {
  checkAccessModes(spec.get('accessModes'));
  checkLabelSelector(spec.get('selector'));
  const size = spec
    .get('resources')
    .entry('storage')
    .holding(spec.get('resources', 'requests', 'storage').value);
  if (size.required() && size.compareTo(ZERO) <= 0) size.invalid('must be greater than zero');
  for (const field of ['storageClassName', 'volumeAttributesClassName'])
    spec.get(field).unlessEmpty()?.is(dnsSubdomain);
  spec.get('volumeMode').oneOf(VOLUME_MODES);
  const sources = [spec.get('dataSource'), spec.get('dataSourceRef')].filter((source) => source.isSet);
  for (const source of sources) {
    requireFields(source, 'name', 'kind');
    const group = source.get('apiGroup');
    if (!old?.get('dataSourceRef').has('apiGroup')) group.unlessEmpty()?.is(dnsSubdomain);
    if (group.isEmpty && source.get('kind').text !== 'PersistentVolumeClaim')
      source.invalid("must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  }
  const [first, second] = sources;
  if (first && second && !first.equals(second)) spec.holding(first.value).invalid('must match dataSourceRef');
}

/** Keeps `dataSource` and `dataSourceRef` alike. The older field drops what it never supported. */
function withDataSources(claim: JsonObject, old: JsonObject | undefined): JsonObject {
  const spec = objectIn(claim, 'spec') ?? {};
  const kind = `${stringIn(spec, 'dataSource', 'apiGroup') ?? ''}/${stringIn(spec, 'dataSource', 'kind')}`;
  const isSupported = kind === '/PersistentVolumeClaim' || kind === 'snapshot.storage.k8s.io/VolumeSnapshot';
  const source = spec.dataSourceRef || isSupported || getIn(old, 'spec', 'dataSource') ? spec.dataSource : undefined;
  const older = getIn(spec, 'dataSourceRef', 'namespace') ? source : (source ?? spec.dataSourceRef);
  return withIn(withIn(claim, ['spec', 'dataSource'], older), ['spec', 'dataSourceRef'], spec.dataSourceRef ?? source);
}

/** Whether a class allows expansion is in another object. A claim without a class never can. */
function admitResize(claim: Cursor, old: Cursor): void {
  const grows = claim.get(...STORAGE).compareTo(old.get(...STORAGE)) > 0;
  const hasClass = !old.get('spec', 'storageClassName').isEmpty || !old.get(...CLASS_ANNOTATION).isEmpty;
  if (!grows || hasClass || old.get('status', 'phase').text !== 'Bound') return;
  const why =
    'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize';
  throw forbidden({ group: '', plural: 'persistentvolumeclaims' }, claim.get('metadata', 'name').text, why);
}

function checkClaimUpdate(claim: Cursor, old: Cursor): void {
  const [spec, oldSpec] = [claim.get('spec'), old.get('spec')];
  const isBound = old.get('status', 'phase').text === 'Bound';
  const oldClass = old.get(...CLASS_ANNOTATION);
  const takesClass =
    !oldSpec.has('storageClassName') && (!oldClass.isSet || oldClass.equals(spec.get('storageClassName')));
  const mayChange = (field: string): boolean => {
    if (field === 'volumeName') return !oldSpec.has(field);
    if (field === 'storageClassName') return takesClass;
    if (field === 'volumeAttributesClassName') return isBound;
    const resized = withIn(objectIn(old.value) ?? {}, STORAGE, claim.get(...STORAGE).value);
    return field === 'resources' && isBound && spec.get(field).equals(Cursor.on(resized).get('spec', field));
  };
  const changed = [...new Set([...spec.keys, ...oldSpec.keys])].filter(
    (field) => !spec.get(field).equals(oldSpec.get(field)) && !mayChange(field),
  );
  if (changed.length > 0) {
    spec.forbidden(
      `spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims: ${changed.join(', ')}`,
    );
  }
  checkImmutable(spec.filedAt(''), oldSpec, 'volumeMode');
  const size = claim.get(...STORAGE);
  if (size.compareTo(old.get(...STORAGE)) < 0 && size.compareTo(old.get('status', 'capacity', 'storage')) <= 0) {
    size.forbidden('field can not be less than status.capacity');
  }
  const annotation = claim.get(...CLASS_ANNOTATION);
  if (annotation.text !== oldClass.text && !(takesClass && !annotation.isSet && spec.has('storageClassName'))) {
    checkImmutable(claim.get('metadata', 'annotations'), old.get('metadata', 'annotations'), annotation.key);
  }
}

export const persistentVolumeClaim: Behaviour = {
  deleteReturnsObject: true,
  prepare(claim, old) {
    if (old) admitResize(Cursor.on(claim), Cursor.on(old));
    return withDataSources(old ? claim : withFinalizer(claim, 'kubernetes.io/pvc-protection'), old);
  },
  check: (claim, old) => checkClaimSpec(claim.get('spec'), old?.get('spec')),
  checkUpdate: checkClaimUpdate,
};
