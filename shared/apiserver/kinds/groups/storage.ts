import { getIn, withIn } from '../../../value/json.ts';
import { type ApiGroup, type Behaviour, SPEC_AND_METADATA } from '../behaviour.ts';
import { checkDriverName, checkQuantityNotNegative, checkUnique, countSet } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { withFinalizer } from '../finalizers.ts';
import { dnsSubdomain, qualifiedName } from '../../validation/formats.ts';
import data from '../../generated/storage.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkLabelSelector } from '../../validation/labels.ts';
import { sameMeaning } from '../../validation/same-meaning.ts';

function checkProvisioner(object: Cursor, field: string): void {
  object
    .get(field)
    .required()
    ?.is((name) => qualifiedName(name.toLowerCase()));
  if (object.get('parameters').has('')) object.get('parameters').holding('').invalid('field can not be empty');
}

const storageClass: Behaviour = {
  deleteReturnsObject: true,
  check(object) {
    checkProvisioner(object, 'provisioner');
    object.get('reclaimPolicy').unlessEmpty()?.oneOf(['Delete', 'Retain']);
    object.get('volumeBindingMode').oneOf(['Immediate', 'WaitForFirstConsumer']);
    const terms = object.get('allowedTopologies').items.map((term) => term.get('matchLabelExpressions'));
    checkUnique(terms);
    // The server takes an empty term for a repeat of the terms that it has not yet read.
    for (const term of terms) if (term.items.length === 0) term.duplicate();
    for (const term of terms) {
      const keys = new Set<string>();
      for (const expression of term.items) {
        const values = new Set<string>();
        expression.get('key').is(qualifiedName);
        expression.get('key').uniqueIn(keys);
        for (const value of expression.get('values').required()?.items ?? []) value.uniqueIn(values);
      }
    }
  },
  checkUpdate: (next, old) =>
    checkImmutable(next, old, 'parameters', 'provisioner', 'reclaimPolicy', 'volumeBindingMode'),
};

const driver: Behaviour = {
  name: (name) => dnsSubdomain(name.toLowerCase()),
  replaceNeedsVersion: true,
  deleteReturnsObject: true,
  // Its generation starts with its first change.
  prepare(object, old) {
    if (!old || sameMeaning(object.spec, old.spec)) return object;
    return withIn(object, ['metadata', 'generation'], Number(getIn(old, 'metadata', 'generation') ?? 0) + 1);
  },
  check(object) {
    const spec = object.get('spec');
    const modes = spec.get('volumeLifecycleModes');
    spec.get('fsGroupPolicy').oneOf(['File', 'None', 'ReadWriteOnceWithFSType']);
    for (const mode of modes.texts) modes.holding(mode).oneOf(['Persistent', 'Ephemeral']);
    const audiences = new Set<string>();
    for (const request of spec.get('tokenRequests').items) {
      request.get('audience').uniqueIn(audiences);
      request
        .get('expirationSeconds')
        .ifSet()
        ?.between(600, 2 ** 32);
    }
  },
  checkUpdate(next, old) {
    checkImmutable(next.get('spec'), old.get('spec'), 'volumeLifecycleModes');
    const attach = next.get('spec', 'attachRequired');
    if (!attach.equals(old.get('spec', 'attachRequired')))
      attach.named('attachedRequired').invalid('field is immutable');
  },
};

export const storage: ApiGroup = {
  name: 'storage.k8s.io',
  data,
  kinds: {
    CSIDriver: driver,
    CSINode: {
      replaceNeedsVersion: true,
      deleteReturnsObject: true,
      check(object) {
        const drivers = object.get('spec', 'drivers').items;
        checkUnique(drivers.map((entry) => entry.get('name')));
        for (const entry of drivers) {
          checkDriverName(entry.get('name'));
          entry.get('nodeID').required();
          const keys = entry.get('topologyKeys').texts.map((key) => entry.holding(key));
          checkUnique(keys);
          for (const key of keys) key.is(qualifiedName);
        }
      },
      checkUpdate(object, old) {
        const before = new Map(old.get('spec', 'drivers').items.map((entry) => [entry.get('name').text, entry]));
        const isChanged = (entry: Cursor): boolean =>
          ['nodeID', 'topologyKeys'].some(
            (field) => before.get(entry.get('name').text)?.get(field).equals(entry.get(field)) === false,
          );
        if (object.get('spec', 'drivers').items.some(isChanged))
          object.get('spec', 'drivers').invalid('field is immutable');
      },
    },
    CSIStorageCapacity: {
      replaceNeedsVersion: true,
      check(object) {
        checkLabelSelector(object.get('nodeTopology'));
        object.get('storageClassName').is(dnsSubdomain);
        checkQuantityNotNegative(object.get('capacity'));
      },
      checkUpdate: (next, old) => checkImmutable(next, old, 'nodeTopology', 'storageClassName'),
    },
    StorageClass: storageClass,
    VolumeAttachment: {
      beyondStatus: SPEC_AND_METADATA,
      replaceNeedsVersion: true,
      deleteReturnsObject: true,
      check(object, old) {
        const spec = object.get('spec');
        const volume = spec.get('source', 'persistentVolumeName').ifSet();
        spec.get('attacher').required();
        volume?.required();
        if (!old) checkDriverName(spec.get('attacher'));
        if (!old) volume?.is(dnsSubdomain);
        spec.get('nodeName').is(dnsSubdomain);
        if (countSet(spec.get('source'), ['persistentVolumeName', 'inlineVolumeSpec']) !== 1) {
          spec.get('source').missing('must specify exactly one of inlineVolumeSpec and persistentVolumeName');
        }
      },
      checkUpdate: (next, old) => checkImmutable(next, old, 'spec'),
    },
    VolumeAttributesClass: {
      deleteReturnsObject: true,
      prepare: (object, old) => (old ? object : withFinalizer(object, 'kubernetes.io/vac-protection')),
      check(object) {
        checkProvisioner(object, 'driverName');
        object.get('parameters').required('must contain at least one key/value pair');
      },
      checkUpdate: (next, old) => checkImmutable(next, old, 'driverName', 'parameters'),
    },
  },
};
