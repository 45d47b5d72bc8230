import type { Completion } from '../../schema/type-catalog.ts';
import { type ApiGroup, SPEC } from '../behaviour.ts';
import { checkDriverName, checkUnique, countSet } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, dnsSubdomain, pattern } from '../../validation/formats.ts';
import data from '../../generated/resource.ts';
import { checkImmutable } from '../../validation/immutable.ts';
import { checkTemplateMetadata } from '../pod/volumes.ts';

/** The server checks nothing of a name with several slashes. */
const attributeName = pattern(
  /^[a-z\d.-]+\/[a-z_]\w*$|^[^/]*\/[^/]*\//i,
  96,
  'must be a domain, a slash and an identifier',
);

const completeRequest: Completion = (request) => {
  if (request.allocationMode === 'ExactCount') request.count ??= 1;
};

function checkSelectors(holder: Cursor): void {
  for (const selector of holder.get('selectors').items) selector.get('cel').present()?.get('expression').required();
}

function checkConfiguration(holder: Cursor): void {
  for (const configuration of holder.get('config').items) {
    const opaque = configuration.get('opaque');
    if (!opaque.present()) continue;
    checkDriverName(opaque.get('driver'));
    opaque.get('parameters').present();
  }
}

function checkDemand(request: Cursor): void {
  const [mode, count] = [request.get('allocationMode'), request.get('count')];
  request.get('deviceClassName').required()?.is(dnsSubdomain);
  checkSelectors(request);
  mode.oneOf(['All', 'ExactCount']);
  if (mode.text === 'ExactCount') count.atLeast(1);
  if (mode.text === 'All') count.ifSet()?.invalid("must not be specified when allocationMode is 'All'");
}

function checkClaimSpec(spec: Cursor): void {
  const devices = spec.get('devices');
  const names = new Set<string>();
  for (const request of devices.get('requests').items) {
    request.get('name').is(dnsLabel);
    request.get('name').uniqueIn(names);
    if (countSet(request, ['exactly', 'firstAvailable']) !== 1)
      request.missing('exactly one of `exactly` or `firstAvailable` is required');
    else if (request.has('exactly')) checkDemand(request.get('exactly'));
    checkUnique(request.get('firstAvailable').items.map((option) => option.get('name')));
    for (const option of request.get('firstAvailable').items) {
      option.get('name').is(dnsLabel);
      names.add(`${request.get('name').text}/${option.get('name').text}`);
      checkDemand(option);
    }
  }
  checkConfiguration(devices);
  for (const constraint of devices.get('constraints').items) {
    if (!constraint.has('distinctAttribute')) constraint.get('matchAttribute').required()?.is(attributeName);
  }
  for (const user of [...devices.get('constraints').items, ...devices.get('config').items]) {
    checkUnique(user.get('requests').items);
    for (const name of user.get('requests').items)
      if (!names.has(name.text)) name.invalid('must be the name of a request in the claim');
  }
}

const fixedSpec = (next: Cursor, old: Cursor): void => checkImmutable(next, old, 'spec');

export const resource: ApiGroup = {
  name: 'resource.k8s.io',
  data,
  completions: { 'resource.v1.DeviceSubRequest': completeRequest, 'resource.v1.ExactDeviceRequest': completeRequest },
  kinds: {
    DeviceClass: {
      generation: SPEC,
      deleteReturnsObject: true,
      check(object) {
        checkSelectors(object.get('spec'));
        checkConfiguration(object.get('spec'));
      },
    },
    ResourceClaim: {
      deleteReturnsObject: true,
      check: (claim) => checkClaimSpec(claim.get('spec')),
      checkUpdate: fixedSpec,
    },
    ResourceClaimTemplate: {
      deleteReturnsObject: true,
      check(template) {
        checkTemplateMetadata(template.get('spec', 'metadata'));
        checkClaimSpec(template.get('spec', 'spec'));
      },
      checkUpdate: fixedSpec,
    },
    ResourceSlice: {
      generation: SPEC,
      deleteReturnsObject: true,
      check: (slice) => checkDriverName(slice.get('spec', 'driver')),
      checkUpdate(next, old) {
        checkImmutable(next.get('spec'), old.get('spec'), 'driver', 'nodeName');
        checkImmutable(next.get('spec', 'pool'), old.get('spec', 'pool'), 'name');
      },
    },
  },
};
