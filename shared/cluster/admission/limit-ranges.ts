// The LimitRanger plug-in: defaults for a new Pod's containers, and bounds for Pods and claims.
import { sameKind } from '../../apiserver/meta/object-ref.ts';
import { getIn, type JsonObject, objectIn, objectsIn, withIn } from '../../value/json.ts';
import { compareQuantities, formatQuantity, type Quantity } from '../../value/quantity.ts';
import { type Amounts, amountsIn, podAmounts } from './amounts.ts';
import { containersOf } from './containers.ts';
import { CLAIM, LIMIT_RANGE, POD } from './kinds.ts';
import { forbid, type Keys, type Write } from './request.ts';
import type { Review } from './review.ts';

const NOTE = ['metadata', 'annotations', 'kubernetes.io/limit-ranger'];
const DEFAULTS = [
  ['requests', 'defaultRequest', 'request'],
  ['limits', 'default', 'limit'],
] as const;

/** A container, a whole Pod or a claim. */
interface Consumer {
  readonly type: string;
  readonly requests: Amounts;
  readonly limits: Amounts;
  readonly at: Keys;
}

export function withDefaultResources({ ref, object, old }: Write, review: Review): JsonObject {
  if (old || !sameKind(ref, POD)) return object;
  return review.list(LIMIT_RANGE, ref.namespace).reduce(withDefaultsOf, object);
}

function withDefaultsOf(pod: JsonObject, range: JsonObject): JsonObject {
  const defaults = objectsIn(range, 'spec', 'limits').find(({ type }) => type === 'Container');
  const notes: string[] = [];
  const completed = (container: JsonObject, noun: string): JsonObject =>
    DEFAULTS.reduce((next, [list, source, word]) => {
      const [given, offered] = [objectIn(next, 'resources', list) ?? {}, objectIn(defaults, source) ?? {}];
      const added = Object.keys(offered).filter((name) => !Object.hasOwn(given, name));
      if (added.length === 0) return next;
      notes.push(`${added.sort().join(', ')} ${word} for ${noun} ${container.name as string}`);
      return withIn(next, ['resources', list], { ...offered, ...given });
    }, container);
  let result = pod;
  for (const [list, noun] of Object.entries({ containers: 'container', initContainers: 'init container' })) {
    const containers = objectsIn(pod, 'spec', list).map((container) => completed(container, noun));
    if (containers.length > 0) result = withIn(result, ['spec', list], containers);
  }
  return notes.length > 0 ? withIn(result, NOTE, `LimitRanger plugin set: ${notes.join('; ')}`) : pod;
}

export function checkLimitRanges(write: Write, review: Review): void {
  const { ref, object, old } = write;
  const isJudged = sameKind(ref, POD) ? !old : sameKind(ref, CLAIM) && !getIn(old, 'metadata', 'deletionTimestamp');
  for (const range of isJudged ? review.list(LIMIT_RANGE, ref.namespace) : []) {
    const consumers = consumersIn(object);
    const faults = objectsIn(range, 'spec', 'limits').flatMap((bounds) =>
      consumers
        .filter(({ type }) => type === bounds.type)
        .flatMap((consumer) => faultsOf(consumer, bounds).map((message) => ({ message, at: consumer.at }))),
    );
    const messages = [...new Set(faults.map(({ message }) => message))];
    if (faults[0])
      throw forbid(write, messages.length > 1 ? `[${messages.join(', ')}]` : messages.join(), faults[0].at);
  }
}

function consumersIn(object: JsonObject): Consumer[] {
  const spec = objectIn(object, 'spec');
  if (object.kind === CLAIM.kind) {
    const requests = amountsIn(spec, 'resources', 'requests');
    return [{ type: CLAIM.kind, requests, limits: new Map(), at: ['spec', 'resources'] }];
  }
  return [
    ...containersOf(object).map(({ container, at }) => ({
      type: 'Container',
      requests: amountsIn(container, 'resources', 'requests'),
      limits: amountsIn(container, 'resources', 'limits'),
      at: [...at, 'resources'],
    })),
    {
      type: 'Pod',
      requests: podAmounts(spec, 'requests'),
      limits: podAmounts(spec, 'limits'),
      at: ['spec', 'containers'],
    },
  ];
}

function faultsOf({ type, requests, limits }: Consumer, bounds: JsonObject): string[] {
  const amounts = { request: requests, limit: limits };
  /** The first side must be given, and neither may lie beyond the bound. */
  const beyond = (key: string, word: string, sign: number, sides: readonly ('request' | 'limit')[]): string[] =>
    [...amountsIn(bounds, key)].flatMap(([name, bound]) => {
      const rule = `${word} ${name} usage per ${type} is ${formatQuantity(bound)}`;
      for (const side of sides) {
        const amount = amounts[side].get(name);
        if (!amount && side === sides[0]) return `${rule}.  No ${side} is specified`;
        if (amount && compareQuantities(amount, bound) === sign)
          return `${rule}, but ${side} is ${formatQuantity(amount)}`;
      }
      return [];
    });
  const tooLittle = beyond('min', 'minimum', -1, ['request', 'limit']);
  if (type === CLAIM.kind) return [...tooLittle, ...beyond('max', 'maximum', 1, ['request'])];

  const ratios = [...amountsIn(bounds, 'maxLimitRequestRatio')].flatMap(([name, most]) => {
    const rule = `${name} max limit to request ratio per ${type} is ${formatQuantity(most)}`;
    const [request, limit] = [thousandths(requests.get(name)), thousandths(limits.get(name))];
    const lacking = request === 0 ? 'request' : limit === 0 ? 'limit' : undefined;
    if (lacking) return `${rule}, but no ${lacking} is specified or ${lacking} is 0`;
    const ratio = limit / request;
    return ratio * 1000 > thousandths(most) ? `${rule}, but provided ratio is ${ratio.toFixed(6)}` : [];
  });
  return [...tooLittle, ...beyond('max', 'maximum', 1, ['limit', 'request']), ...ratios];
}

/** In floating point, as the server works out ratios. */
function thousandths(amount: Quantity | undefined): number {
  return amount ? Math.ceil(Number(`${amount.digits}e${amount.exponent + 3}`)) : 0;
}
