import { byteLength } from '../value/text/byte-length.ts';
import { stringifyJson } from '../value/json-text.ts';
import { withDigestAt } from './owned-values.ts';
import { pack } from './packed-tracking.ts';
import type { Baseline, Tracking } from './tracking.ts';

export interface Fitted {
  /** The packed tracking, as JSON. */
  readonly text: string;
  readonly fits: boolean;
  /** Some values have given way to their digests. */
  readonly isAbridged: boolean;
}

/**
 * Packs a tracking to at most `room` bytes, if it can. Large values that the object no longer has give way to their
 * digests for that, from the oldest baseline on. Such a baseline still tells drift, but not what the value was.
 */
export function fitTracking(tracking: Tracking, room: number): Fitted {
  let { baselines } = tracking;
  for (let abridged = 0; ; ) {
    const text = stringifyJson(pack({ ...tracking, baselines }));
    const fits = text.length * 3 <= room || (text.length <= room && byteLength(text) <= room);
    if (fits || abridged >= baselines.length) return { text, fits, isAbridged: abridged > 0 };
    const [from, to] = [abridged, 2 * abridged + 1];
    baselines = baselines.map((baseline, index) => (index >= from && index < to ? abridge(baseline) : baseline));
    abridged = to;
  }
}

function abridge(baseline: Baseline): Baseline {
  let { values } = baseline;
  const departures = baseline.departures.map((departure) => {
    const shorter = withDigestAt(values, departure.path);
    values = shorter?.values ?? values;
    return shorter ? { ...departure, expected: shorter.digest } : departure;
  });
  return { ...baseline, values, departures };
}
