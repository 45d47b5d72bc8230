// The allocators of node ports and cluster addresses, for a Service that asks for a particular one.
import { contains, type Network, parseCidr, parseIp } from '../../apiserver/kinds/addresses.ts';
import { pathOfKeys } from '../../apiserver/merge/place.ts';
import { describeRef, refKey, refOf, sameKind } from '../../apiserver/meta/object-ref.ts';
import { ApiError, fieldErrors, invalid } from '../../apiserver/meta/status.ts';
import { Cursor } from '../../apiserver/validation/cursor.ts';
import { getIn, type Json, type JsonObject, listIn, objectsIn, stringsIn } from '../../value/json.ts';
import { SERVICE, SERVICE_CIDR } from './kinds.ts';
import { type Keys, refusal, type Write } from './request.ts';
import type { Review } from './review.ts';

const HEALTH_CHECK = ['spec', 'healthCheckNodePort'];

export function checkAddresses(write: Write, review: Review): void {
  if (!sameKind(write.ref, SERVICE)) return;
  checkClusterIps(write, review);
  checkNodePorts(write, review);
  checkFamilies(write, review);
}

function nodePortsOf(service: JsonObject | undefined): { port: number; at: Keys }[] {
  return [
    ...objectsIn(service, 'spec', 'ports').map(({ nodePort }, index) => ({
      port: Number(nodePort ?? 0),
      at: ['spec', 'ports', index, 'nodePort'],
    })),
    { port: Number(getIn(service, ...HEALTH_CHECK) ?? 0), at: HEALTH_CHECK },
  ].filter(({ port }) => port > 0);
}

function addressesOf(service: JsonObject | undefined): (Network & { text: string })[] {
  return stringsIn(service, 'spec', 'clusterIPs').flatMap((text) => {
    const ip = parseIp(text);
    return ip ? { ...ip, text } : [];
  });
}

function otherServices({ ref }: Write, { surroundings }: Review): JsonObject[] {
  return surroundings.objects.list(SERVICE).filter((service) => refKey(refOf(service)) !== refKey(ref));
}

/** Empty before Kubernetes 1.33, which has no ServiceCIDRs, and where they are hidden. */
function serviceRanges({ surroundings: { objects } }: Review): Network[] {
  if (objects.gapIn(SERVICE_CIDR) !== undefined) return [];
  const texts = objects.list(SERVICE_CIDR).flatMap((range) => Cursor.on(range).get('spec', 'cidrs').texts);
  return texts.flatMap((text) => parseCidr(text) ?? []);
}

function checkNodePorts(write: Write, review: Review): void {
  const { type, ref, object, old } = write;
  const held = new Set(nodePortsOf(old).map(({ port }) => port));
  const asked = nodePortsOf(object).filter(({ port }) => !held.has(port));
  if (asked.length === 0) return;
  const taken = new Set(otherServices(write, review).flatMap((other) => nodePortsOf(other).map(({ port }) => port)));
  const why = 'provided port is already allocated';
  for (const { port, at } of asked) {
    if (taken.has(port) && at === HEALTH_CHECK) {
      const message = `Internal error occurred: failed to allocate requested HealthCheck NodePort ${port}: ${why}`;
      throw refusal(new ApiError(500, 'InternalError', message), at);
    }
    if (taken.has(port))
      throw refusal(invalid(type, ref.name, [fieldErrors.invalid(`spec.ports[${at[2]}].nodePort`, port, why)]), at);
    doubtHolders(write, review, at, port);
  }
}

function checkClusterIps(write: Write, review: Review): void {
  const { type, ref, object, old } = write;
  const held = addressesOf(old);
  const at = ['spec', 'clusterIP'];
  for (const ip of addressesOf(object).filter((asked) => !held.some((own) => contains(own, asked)))) {
    const ranges = serviceRanges(review);
    const isTaken = otherServices(write, review).some((other) => addressesOf(other).some((own) => contains(own, ip)));
    const isOutside = ranges.length > 0 && !ranges.some((range) => contains(range, ip));
    if (isTaken || isOutside) {
      const why = isTaken
        ? 'provided IP is already allocated'
        : 'the provided network does not match the current range';
      const addresses = listIn(object, 'spec', 'clusterIPs');
      const error = fieldErrors.invalid('spec.clusterIPs', addresses, `failed to allocate IP ${ip.text}: ${why}`);
      throw refusal(invalid(type, ref.name, [error]), at);
    }
    if (ranges.length === 0) doubt(write, review, at, "it is free, and lies in the cluster's range", ip.text);
    else doubtHolders(write, review, at, ip.text);
  }
}

function checkFamilies(write: Write, review: Review): void {
  const needsOf = (service: JsonObject | undefined): Record<string, boolean> => ({
    ipFamilyPolicy: getIn(service, 'spec', 'ipFamilyPolicy') === 'RequireDualStack',
    ipFamilies: listIn(service, 'spec', 'ipFamilies').includes('IPv6'),
  });
  const [before, after] = [needsOf(write.old), needsOf(write.object)];
  const field = Object.keys(after).find((key) => after[key] && !before[key]);
  // A headless Service without a selector gets no address, so it may name any family.
  const isManual = getIn(write.object, 'spec', 'clusterIP') === 'None' && !getIn(write.object, 'spec', 'selector');
  if (!field || isManual) return;
  const served = new Set<Json>(serviceRanges(review).map(({ family }) => family));
  const families = listIn(write.object, 'spec', 'ipFamilies');
  const lacking = families.findIndex((family) => !served.has(family));
  if (lacking < 0) return;
  if (served.size === 0)
    return doubt(write, review, ['spec', field], 'the cluster gives Services addresses of these families');
  const error =
    field === 'ipFamilyPolicy'
      ? fieldErrors.invalid(
          'spec.ipFamilyPolicy',
          'RequireDualStack',
          'this cluster is not configured for dual-stack services',
        )
      : fieldErrors.invalid(`spec.ipFamilies[${lacking}]`, families[lacking], 'not configured on this cluster');
  throw refusal(invalid(write.type, write.ref.name, [error]), ['spec', field]);
}

function doubtHolders(write: Write, review: Review, at: Keys, desired: Json): void {
  const gap = review.surroundings.objects.gapIn(SERVICE);
  if (gap !== undefined) doubt(write, review, at, `no other Service holds it, and ${gap}`, desired);
}

function doubt({ type, ref, object }: Write, review: Review, at: Keys, condition: string, desired?: Json): void {
  const [code, message] = ['allocated-address', `This is refused unless ${condition}.`] as const;
  const fix = desired === undefined ? undefined : 'Leave it out to have one allocated.';
  review.remark({
    warning: { code, path: pathOfKeys(object, at, type.schema), message, desired, fix },
    unchecked: [{ code, message: `${describeRef(ref)}: ${message}` }],
  });
}
