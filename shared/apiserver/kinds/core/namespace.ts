import type { Completion } from '../../schema/type-catalog.ts';
import { getIn, stringIn, withIn } from '../../../value/json.ts';
import type { Behaviour } from '../behaviour.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { checkFinalizerDomain, withFinalizer } from '../finalizers.ts';
import { dnsLabel, labelValue, qualifiedName } from '../../validation/formats.ts';

const POD_SECURITY = /^pod-security\.kubernetes\.io\/(?:enforce|audit|warn)(-version)?$/;

export const completeNamespace: Completion = (draft) => {
  const name = stringIn(draft, 'metadata', 'name');
  if (name) Object.assign(draft, withIn(draft, ['metadata', 'labels', 'kubernetes.io/metadata.name'], name));
};

/** The PodSecurity admission plug-in refuses a level or a version that it cannot read. */
function checkPodSecurityLabel(label: Cursor): void {
  const match = POD_SECURITY.exec(label.key);
  if (!match || labelValue(label.text)) return;
  if (!match[1]) label.oneOf(['privileged', 'baseline', 'restricted']);
  else if (!/^(?:latest|v1\.(?:0|[1-9]\d*))$/.test(label.text)) label.invalid('must be "latest" or "v1.x"');
}

export const namespace: Behaviour = {
  name: dnsLabel,
  deleteReturnsObject: true,
  prepare: (object, old) =>
    old
      ? withIn(object, ['spec', 'finalizers'], getIn(old, 'spec', 'finalizers'))
      : withFinalizer(object, 'kubernetes', 'spec'),
  check(object) {
    const finalizers = object.get('spec', 'finalizers');
    for (const name of finalizers.texts)
      if (finalizers.holding(name).is(qualifiedName)) checkFinalizerDomain(finalizers.holding(name));
    object.get('metadata', 'labels').entries.forEach(checkPodSecurityLabel);
  },
};
