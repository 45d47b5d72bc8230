import { addQuantities, compareQuantities, parseQuantity, type Quantity } from '../../../value/quantity.ts';
import type { Cursor } from '../../validation/cursor.ts';
import { checkResources, isHugePages } from './resources.ts';

const ZERO: Quantity = { digits: 0n, exponent: 0, notation: 'decimal' };

const amountOf = (amount: Cursor): Quantity => parseQuantity(amount.text) ?? ZERO;
const larger = (a: Quantity, b: Quantity): Quantity => (compareQuantities(a, b) < 0 ? b : a);

/** The most that the containers need at one time. Sidecars keep running beside whatever starts after them. */
function peak(spec: Cursor, list: string, name: string): Quantity {
  const needOf = (container: Cursor): Quantity => amountOf(container.get('resources', list).entry(name));
  let [sidecars, starting] = [ZERO, ZERO];
  for (const container of spec.get('initContainers').items) {
    const running = addQuantities(sidecars, needOf(container));
    starting = larger(starting, running);
    if (container.get('restartPolicy').text === 'Always') sidecars = running;
  }
  return larger(starting, spec.get('containers').items.map(needOf).reduce(addQuantities, sidecars));
}

/** The resources of a pod as a whole, which must hold those of its containers. */
export function checkPodResources(spec: Cursor, claims: ReadonlySet<string>): void {
  const resources = spec.get('resources');
  if (spec.get('os', 'name').text === 'windows') return resources.forbidden('may not be set for a windows pod');
  resources.get('claims').ifSet()?.forbidden('claims may not be set for Resources at pod-level');
  checkResources(resources, claims);
  for (const list of ['limits', 'requests']) {
    for (const amount of resources.get(list).entries) {
      if (!isHugePages(amount.key)) amount.holding(amount.key).oneOf(['cpu', 'hugepages-', 'memory']);
      const isReserved = list === 'requests' || isHugePages(amount.key);
      if (isReserved && compareQuantities(peak(spec, list, amount.key), amountOf(amount)) > 0)
        amount.invalid(`must be greater than or equal to aggregate container ${list}`);
    }
  }
  spec.get('containers').items.forEach((container, index) => {
    for (const limit of container.get('resources', 'limits').entries) {
      const most = resources.get('limits').entry(limit.key);
      if (most.isSet && limit.compareTo(most) > 0)
        limit
          .filedAt(`${resources.path}.containers[${index}][${limit.key}].limits`)
          .invalid(`must be less than or equal to pod limits of ${most.text}`);
    }
  });
}
