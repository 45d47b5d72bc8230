import { getIn, objectIn, objectsIn, stringIn, withIn } from '../../../value/json.ts';
import type { Completion } from '../../schema/type-catalog.ts';

const HOST = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(?::\d+)?$/i;
const COMPONENT = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;
const LONGEST_REFERENCE = 512;

/** Whether an image is tagged `latest`, or has neither tag nor digest. A malformed reference is not. */
function isLatest(image: string): boolean {
  if (image.length > LONGEST_REFERENCE) return false;
  const [, name] = /^([^@]*?)(?::latest(?:@sha256:[a-f\d]{64})?)?$/.exec(image) ?? [];
  if (!name || /^[a-f\d]{64}$/.test(image)) return false;
  const [first = '', ...rest] = name.split('/');
  return (rest.length > 0 && HOST.test(first) ? rest : [first, ...rest]).every((part) => COMPONENT.test(part));
}

const completeContainer: Completion = (container) => {
  container.imagePullPolicy ??= isLatest(stringIn(container, 'image') ?? '') ? 'Always' : 'IfNotPresent';
};

/** These are left out of templates, so that a new release does not restart every workload. */
const completePod: Completion = (pod) => {
  const spec = (pod.spec = objectIn(pod, 'spec') ?? {});
  spec.enableServiceLinks ??= true;
  for (const container of [...objectsIn(spec, 'containers'), ...objectsIn(spec, 'initContainers')]) {
    for (const [name, limit] of Object.entries(objectIn(container, 'resources', 'limits') ?? {})) {
      const request = ['resources', 'requests', name];
      Object.assign(container, withIn(container, request, getIn(container, ...request) ?? limit));
    }
    for (const port of objectsIn(container, 'ports'))
      if (spec.hostNetwork && port.containerPort) port.hostPort ??= port.containerPort;
  }
};

export const POD_COMPLETIONS: Readonly<Record<string, Completion>> = {
  'core.v1.Container': completeContainer,
  'core.v1.EphemeralContainer': completeContainer,
  'core.v1.Pod': completePod,
  'core.v1.PodSpec': (spec) => {
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account) Object.assign(spec, { serviceAccountName: account, serviceAccount: account });
  },
  'core.v1.Volume': (volume) => {
    if (Object.keys(volume).length === 1) volume.emptyDir = {};
  },
};
