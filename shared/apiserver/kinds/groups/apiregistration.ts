import { type ApiGroup, SPEC_AND_METADATA } from '../behaviour.ts';
import { checkPortNumber, requireFields } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dns1035Label, dnsSubdomain, pathSegment } from '../../validation/formats.ts';
import data from '../../generated/apiregistration.ts';

function checkApiService(object: Cursor): void {
  const [spec, name] = [object.get('spec'), object.get('metadata', 'name')];
  const [group, version, service] = [spec.get('group'), spec.get('version'), spec.get('service')];
  const [bundle, insecure] = [spec.get('caBundle'), spec.get('insecureSkipTLSVerify')];
  if (name.text !== `${version.text}.${group.text}`)
    name.invalid(`must be \`spec.version+"."+spec.group\`: ${version.text}.${group.text}`);
  (version.text === 'v1' ? group.ifSet() : group.required('only v1 may have an empty group'))?.is(dnsSubdomain);
  version.is(dns1035Label);
  spec.get('groupPriorityMinimum').between(1, 20000);
  spec.get('versionPriority').between(1, 1000);
  if (!service.isSet) {
    bundle.ifSet()?.holding('').invalid('local APIs may not have a caBundle');
    insecure.ifSet()?.invalid('local APIs may not have insecureSkipTLSVerify');
    return;
  }
  requireFields(service, 'namespace', 'name');
  checkPortNumber(service.get('port'));
  if (bundle.isSet) insecure.ifSet()?.invalid('may not be true if caBundle is present');
}

export const apiregistration: ApiGroup = {
  name: 'apiregistration.k8s.io',
  data,
  kinds: {
    APIService: {
      name: pathSegment,
      plainFinalizers: true,
      beyondStatus: SPEC_AND_METADATA,
      replaceNeedsVersion: true,
      check: checkApiService,
    },
  },
};
