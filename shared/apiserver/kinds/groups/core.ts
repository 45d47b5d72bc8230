import type { Completion } from '../../schema/type-catalog.ts';
import { type JsonObject, listIn, objectIn, objectsIn, withIn } from '../../../value/json.ts';
import { checkCidr, checkRoutable } from '../addresses.ts';
import { type ApiGroup, type Behaviour, SPEC } from '../behaviour.ts';
import { checkAppProtocol, checkPortNumber, PROTOCOLS } from '../../validation/checks.ts';
import { persistentVolumeClaim } from '../core/claim.ts';
import { completeSecret, configMap, secret } from '../core/config-data.ts';
import { completeLimit, limitRange, resourceQuota } from '../core/limits.ts';
import { completeNamespace, namespace } from '../core/namespace.ts';
import { pod } from '../core/pod.ts';
import { completeService, prepareService } from '../core/service.ts';
import { checkLoadBalancerStatus, checkService, checkServiceUpdate } from '../core/service-checks.ts';
import { persistentVolume } from '../core/volume.ts';
import type { Cursor } from '../../validation/cursor.ts';
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  labelValue,
  pathSegment,
  qualifiedName,
} from '../../validation/formats.ts';
import data from '../../generated/core.ts';
import { selects } from '../../validation/labels.ts';
import { POD_COMPLETIONS } from '../pod/defaults.ts';
import { TAINT_EFFECTS } from '../pod/scheduling.ts';
import { checkPodTemplate } from '../pod/spec.ts';
import { checkLongRunning, checkReplicaCounts } from '../pod/workload.ts';

const NOT_READY = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };

const completeController: Completion = (controller) => {
  const [metadata = {}, spec = {}] = [objectIn(controller, 'metadata'), objectIn(controller, 'spec')];
  const labels = objectIn(spec, 'template', 'metadata', 'labels');
  if (!labels) return;
  spec.selector ??= labels;
  metadata.labels ??= labels;
};

const replicationController: Behaviour = {
  generation: SPEC,
  podSpec: 'spec.template.spec',
  finalizersOnDelete: ['orphan'],
  check(controller) {
    const spec = controller.get('spec');
    const [selector, template] = [spec.get('selector'), spec.get('template')];
    selector.required();
    if (!template.present()) return;
    const labels = template.get('metadata', 'labels');
    if (!selects(spec.holding({ matchLabels: selector.value ?? {} }), labels))
      labels.invalid('`selector` does not match template `labels`');
    checkPodTemplate(template);
    checkLongRunning(spec);
  },
  checkStatus: checkReplicaCounts,
};

function checkSubset(subset: Cursor): void {
  const addresses = [...subset.get('addresses').items, ...subset.get('notReadyAddresses').items];
  if (addresses.length === 0) subset.missing('must specify `addresses` or `notReadyAddresses`');
  for (const address of addresses) {
    checkRoutable(address.get('ip'));
    address.get('hostname').ifSet()?.is(dnsLabel);
    address.get('nodeName').ifSet()?.is(dnsSubdomain);
  }
  const ports = subset.get('ports').items;
  for (const port of ports) {
    (ports.length > 1 ? port.get('name').required() : port.get('name').ifSet())?.is(dnsLabel);
    checkPortNumber(port.get('port'));
    port.get('protocol').oneOf(PROTOCOLS);
    checkAppProtocol(port);
  }
}

const node: Behaviour = {
  createdWithStatus: true,
  retired: ['spec.configSource'],
  prepare(object, old) {
    const taints = objectsIn(object, 'spec', 'taints');
    const isTainted = taints.some(({ key, effect }) => key === NOT_READY.key && effect === NOT_READY.effect);
    return old || isTainted ? object : withIn(object, ['spec', 'taints'], [...taints, NOT_READY]);
  },
  check(object) {
    const seen = new Set<string>();
    for (const taint of object.get('spec', 'taints').filedAt('metadata.taints').items) {
      taint.get('key').is(qualifiedName);
      taint.get('value').is(labelValue);
      taint.get('effect').required()?.oneOf(TAINT_EFFECTS);
      taint.uniqueIn(seen, `${taint.get('key').text}:${taint.get('effect').text}`);
    }
    for (const range of object.get('spec', 'podCIDRs').items) checkCidr(range);
  },
  checkUpdate(object, old) {
    for (const field of ['podCIDRs', 'providerID']) {
      const [value, before] = [object.get('spec', field), old.get('spec', field)];
      if (before.isSet && !value.equals(before)) value.forbidden('may not change once set');
    }
  },
};

/** Of a reference to a Secret, only the name is kept. */
function prepareServiceAccount(account: JsonObject): JsonObject {
  if (!account.secrets) return account;
  return { ...account, secrets: objectsIn(account, 'secrets').map(({ name }) => withIn({}, ['name'], name)) };
}

export const core: ApiGroup = {
  name: '',
  data,
  completions: {
    ...POD_COMPLETIONS,
    'core.v1.LimitRangeItem': completeLimit,
    'core.v1.Namespace': completeNamespace,
    'core.v1.NodeSpec': (spec) => {
      // The older field wins where the two disagree.
      const [first] = listIn(spec, 'podCIDRs');
      if (spec.podCIDR && spec.podCIDR !== first) spec.podCIDRs = [spec.podCIDR];
      else if (first) spec.podCIDR = first;
    },
    'core.v1.NodeStatus': (status) => {
      if (status.capacity) status.allocatable ??= status.capacity;
    },
    'core.v1.PersistentVolume': (volume) => {
      volume.spec = { persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem', ...objectIn(volume, 'spec') };
    },
    'core.v1.ReplicationController': completeController,
    'core.v1.Secret': completeSecret,
    'core.v1.Service': completeService,
  },
  kinds: {
    ConfigMap: configMap,
    Endpoints: { createsOnReplace: true, check: (endpoints) => endpoints.get('subsets').items.forEach(checkSubset) },
    Event: { name: pathSegment, createsOnReplace: true, plainFinalizers: true },
    LimitRange: limitRange,
    Namespace: namespace,
    Node: node,
    PersistentVolume: persistentVolume,
    PersistentVolumeClaim: persistentVolumeClaim,
    Pod: pod,
    PodTemplate: {
      generation: [['template']],
      podSpec: 'template.spec',
      deleteReturnsObject: true,
      check: (object) => checkPodTemplate(object.get('template')),
    },
    ReplicationController: replicationController,
    ResourceQuota: resourceQuota,
    Secret: secret,
    Service: {
      name: dnsLabel,
      before: [[36, { name: dns1035Label }]],
      createsOnReplace: true,
      deleteReturnsObject: true,
      prepare: prepareService,
      check: checkService,
      checkUpdate: checkServiceUpdate,
      checkStatus: checkLoadBalancerStatus,
    },
    ServiceAccount: { deleteReturnsObject: true, prepare: prepareServiceAccount },
  },
};
