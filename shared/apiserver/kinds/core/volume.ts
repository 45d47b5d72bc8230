import { getIn, withIn } from '../../../value/json.ts';
import type { Behaviour } from '../behaviour.ts';
import { checkDriverName, checkNoBacksteps, chosenMember, ZERO } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { withFinalizer } from '../finalizers.ts';
import { dnsLabel, dnsSubdomain } from '../../validation/formats.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkNodeSelector } from '../pod/scheduling.ts';
import { checkAccessModes, VOLUME_MODES } from './claim.ts';
import { type SourceChecks, STORAGE_SOURCES } from './storage-sources.ts';

const SOURCE_ORDER =
  `hostPath gcePersistentDisk awsElasticBlockStore glusterfs flocker nfs rbd quobyte cephfs iscsi cinder fc
  flexVolume azureFile vsphereVolume photonPersistentDisk portworxVolume azureDisk scaleIO local storageos csi`.split(
    /\s+/,
  );

const SOURCES: SourceChecks = {
  ...STORAGE_SOURCES,
  local(source) {
    if (source.get('path').required()) checkNoBacksteps(source.get('path'));
  },
  csi(source) {
    checkDriverName(source.get('driver'));
    source.get('volumeHandle').required();
    for (const field of [
      'controllerPublishSecretRef',
      'controllerExpandSecretRef',
      'nodePublishSecretRef',
      'nodeExpandSecretRef',
    ]) {
      const reference = source.get(field).ifSet();
      reference?.get('name').required()?.is(dnsSubdomain);
      reference?.get('namespace').required()?.is(dnsLabel);
    }
  },
};

function checkVolume(volume: Cursor): void {
  const spec = volume.get('spec');
  const [capacity, affinity] = [spec.get('capacity'), spec.get('nodeAffinity')];
  checkAccessModes(spec.get('accessModes'));
  if (capacity.required()) capacity.holding(capacity.keys.join()).oneOf(['storage']);
  for (const size of capacity.entries) if (size.compareTo(ZERO) <= 0) size.invalid('must be greater than zero');
  spec.get('persistentVolumeReclaimPolicy').oneOf(['Delete', 'Recycle', 'Retain']);
  spec.get('volumeMode').oneOf(VOLUME_MODES);
  spec.get('storageClassName').ifSet()?.is(dnsSubdomain);
  spec.get('volumeAttributesClassName').ifSet()?.required()?.is(dnsSubdomain);
  if (affinity.ifSet()?.get('required').present('must specify required node constraints'))
    checkNodeSelector(affinity.get('required'));
  const source = chosenMember(spec, SOURCE_ORDER, 'volume type');
  if (source) SOURCES[source.key]?.(source);
  if (spec.has('volumeAttributesClassName'))
    spec.get('csi').present('has to be specified when using volumeAttributesClassName');
  if (source?.key === 'local') affinity.present('Local volume requires node affinity');
}

function checkVolumeUpdate(volume: Cursor, stored: Cursor): void {
  const [spec, old] = [volume.get('spec'), stored.get('spec')];
  // The secret for expansion may be added late.
  const late = ['csi', 'controllerExpandSecretRef'] as const;
  const sourceOf = (of: Cursor, field: string): Cursor => {
    const { value } = of.get(field);
    const ignoresSecret = field === late[0] && value !== undefined && !old.get(...late).isSet;
    return of.holding(ignoresSecret ? withIn({ csi: value }, late, undefined).csi : value);
  };
  if (SOURCE_ORDER.some((field) => !sourceOf(spec, field).equals(sourceOf(old, field)))) {
    spec.get('persistentvolumesource').forbidden('spec.persistentvolumesource is immutable after creation');
  }
  const attributes = spec.get('volumeAttributesClassName');
  if (old.has(attributes.key) && !attributes.isSet)
    attributes.forbidden('update from non-nil value to nil is forbidden');
  checkImmutable(spec.filedAt(''), old, 'volumeMode', ...(old.has('nodeAffinity') ? ['nodeAffinity'] : []));
}

export const persistentVolume: Behaviour = {
  deleteReturnsObject: true,
  prepare(volume, old) {
    if (old) return volume;
    const status = {
      phase: 'Pending',
      lastPhaseTransitionTime: getIn(volume, 'metadata', 'creationTimestamp') ?? null,
    };
    return withFinalizer({ ...volume, status }, 'kubernetes.io/pv-protection');
  },
  check: checkVolume,
  checkUpdate: checkVolumeUpdate,
};
