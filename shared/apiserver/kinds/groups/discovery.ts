import { checkRoutable, parseIp } from '../addresses.ts';
import type { ApiGroup } from '../behaviour.ts';
import { checkAppProtocol, PROTOCOLS } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain } from '../../validation/formats.ts';
import data from '../../generated/discovery.ts';
import { checkImmutable } from '../../validation/immutable.ts';

function checkAddress(address: Cursor, type: string): void {
  if (type === 'FQDN')
    address.is(
      (name) =>
        dnsSubdomain(name.replace(/\.$/, '')) ??
        (name.includes('.') ? undefined : 'should be a domain with at least two segments'),
    );
  if (type !== 'IPv4' && type !== 'IPv6') return;
  if (checkRoutable(address) && parseIp(address.text)?.family !== type) address.invalid(`must be an ${type} address`);
}

function checkSlice(slice: Cursor): void {
  const type = slice.get('addressType');
  type.required()?.oneOf(['FQDN', 'IPv4', 'IPv6']);
  slice.get('endpoints').atMostItems(1000);
  for (const endpoint of slice.get('endpoints').items) {
    for (const address of endpoint.get('addresses').required('must contain at least 1 address')?.items ?? [])
      checkAddress(address, type.text);
    endpoint.get('hostname').ifSet()?.is(dnsLabel);
    endpoint.get('nodeName').ifSet()?.is(dnsSubdomain);
  }
  const names = new Set<string>();
  for (const port of slice.get('ports').items) {
    port.get('name').unlessEmpty()?.is(dnsLabel);
    port.get('name').uniqueIn(names);
    port.get('protocol').oneOf(PROTOCOLS);
    checkAppProtocol(port);
  }
}

export const discovery: ApiGroup = {
  name: 'discovery.k8s.io',
  data,
  kinds: {
    EndpointSlice: {
      generation: [['endpoints'], ['ports'], ['metadata', 'labels']],
      retired: ['endpoints.deprecatedTopology'],
      check: checkSlice,
      checkUpdate: (next, old) => checkImmutable(next, old, 'addressType'),
    },
  },
};
