import { type Completion, shallow } from '../../schema/type-catalog.ts';
import { getIn, type JsonObject, objectIn, objectsIn, stringIn, withIn } from '../../../value/json.ts';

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

const completeContainer = shallow((container) => {
  container.imagePullPolicy ??= isLatest(stringIn(container, 'image') ?? '') ? 'Always' : 'IfNotPresent';
});

/** These are left out of templates, so that a new release does not restart every workload. */
const completePod = shallow((pod) => {
  const given = objectIn(pod, 'spec') ?? {};
  let spec = withIn(given, ['enableServiceLinks'], given.enableServiceLinks ?? true);
  for (const list of ['containers', 'initContainers']) {
    const containers = objectsIn(spec, list).map((container) => runningIn(given, container));
    if (containers.length > 0) spec = withIn(spec, [list], containers);
  }
  pod.spec = spec;
});

function runningIn(spec: JsonObject, container: JsonObject): JsonObject {
  const limits = objectIn(container, 'resources', 'limits') ?? {};
  const requested = Object.keys(limits).reduce(
    (each, name) =>
      withIn(each, ['resources', 'requests', name], getIn(each, 'resources', 'requests', name) ?? limits[name]),
    container,
  );
  if (!spec.hostNetwork || !container.ports) return requested;
  const ports = objectsIn(container, 'ports').map((port) =>
    port.containerPort ? withIn(port, ['hostPort'], port.hostPort ?? port.containerPort) : port,
  );
  return withIn(requested, ['ports'], ports);
}

export const POD_COMPLETIONS: Readonly<Record<string, Completion>> = {
  'core.v1.Container': completeContainer,
  'core.v1.EphemeralContainer': completeContainer,
  'core.v1.Pod': completePod,
  'core.v1.PodSpec': shallow((spec) => {
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account) Object.assign(spec, { serviceAccountName: account, serviceAccount: account });
  }),
  'core.v1.Volume': shallow((volume) => {
    if (Object.keys(volume).length === 1) volume.emptyDir = {};
  }),
};
