// Prints the engine's times as JSON. It is bundled and run apart, since Vitest slows every call between modules.
import { fleet, many, withItems, withKeys } from './fleet.ts';
import { applied } from './stored.ts';

function medianMs(rounds: number, work: (round: number) => unknown) {
  const times = many(rounds * 2, (round) => {
    const start = performance.now();
    work(round % rounds);
    return performance.now() - start;
  });
  // The first half warms the compiler up.
  return times.slice(rounds).toSorted((a, b) => a - b)[rounds >> 1];
}

/** Another manager changes every member, which takes each from its owner. */
function growth(make: (count: number, value: string) => object) {
  return [1000, 10_000].map((count) => {
    const [live, next] = [applied(make(count, 'old')), make(count, 'new')];
    return medianMs(150_000 / count, () => applied(next, live, 'other'));
  });
}

const live = fleet(1000, '1.0').map((manifest) => applied(manifest));
const changed = fleet(1000, '2.0');
const apply = medianMs(5000, (round) => applied(changed[round % 1000], live[round % 1000]));
console.log(JSON.stringify({ apply, items: growth(withItems), keys: growth(withKeys) }));
