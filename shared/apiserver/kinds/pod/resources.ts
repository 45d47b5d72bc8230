import { isWholeQuantity, parseQuantity } from '../../../value/quantity.ts';
import { checkQuantityNotNegative } from '../../validation/checks.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { dnsLabel, qualifiedName } from '../../validation/formats.ts';

const CONTAINER_RESOURCE = /^(?:cpu|memory|ephemeral-storage|hugepages-.*)$/;
const COUNTED_OBJECTS =
  /^(?:pods|resourcequotas|services(?:\.nodeports|\.loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$/;
const QUOTA_RESOURCE =
  /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|requests\.storage|(?:requests\.)?hugepages-.*)$/;

const isNative = (name: string): boolean => !name.includes('/') || name.includes('kubernetes.io/');
const isExtended = (name: string): boolean => !isNative(name) && !name.startsWith('requests.');
export const isHugePages = (name: string): boolean => name.startsWith('hugepages-');

export const canOvercommit = (name: string): boolean => isNative(name) && !isHugePages(name);
export const isQuotaResource = (name: string): boolean => QUOTA_RESOURCE.test(name) || COUNTED_OBJECTS.test(name);

export function containerResourceName(name: string): string | undefined {
  if (!name.includes('/'))
    return CONTAINER_RESOURCE.test(name) ? qualifiedName(name) : 'must be a standard resource for containers';
  return (
    qualifiedName(name) ??
    (isNative(name) || isExtended(name) ? undefined : "doesn't follow extended resource name standard")
  );
}

export function checkResourceAmount(amount: Cursor): void {
  checkQuantityNotNegative(amount);
  if (!isExtended(amount.key) && !COUNTED_OBJECTS.test(amount.key)) return;
  const quantity = parseQuantity(amount.text);
  if (quantity && !isWholeQuantity(quantity)) amount.invalid('must be an integer');
}

export function checkResourceList(list: Cursor): void {
  for (const amount of list.entries) {
    amount.holding(amount.key).is(containerResourceName);
    checkResourceAmount(amount);
  }
}

/** `claims` are the names of the pod's resource claims. */
export function checkResources(resources: Cursor, claims: ReadonlySet<string>): void {
  const [limits, requests] = [resources.get('limits'), resources.get('requests')];
  checkResourceList(limits);
  checkResourceList(requests);
  for (const request of requests.entries) {
    const limit = limits.entry(request.key);
    const refuse = (relation: string): void =>
      requests.holding(request.text).invalid(`must be ${relation} ${request.key} limit of ${limit.text}`);
    if (canOvercommit(request.key)) {
      if (limit.isSet && request.compareTo(limit) > 0) refuse('less than or equal to');
    } else if (!limit.isSet) limits.missing('Limit must be set for non overcommitable resources');
    else if (request.compareTo(limit) !== 0) refuse('equal to');
  }
  const names = [...limits.keys, ...requests.keys];
  if (names.some(isHugePages) && !names.includes('cpu') && !names.includes('memory')) {
    resources.forbidden('HugePages require cpu or memory');
  }
  const seen = new Set<string>();
  for (const claim of resources.get('claims').items) {
    const name = claim.holding(claim.get('name').text);
    if (!name.required()) continue;
    name.uniqueIn(seen, `${name.text}/${claim.get('request').text}`);
    if (!claims.has(name.text)) name.notFound();
    claim.get('request').ifSet()?.is(dnsLabel);
  }
}
