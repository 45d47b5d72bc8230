import { fieldName, type Path } from '../../shared/apiserver/fields/path.ts';
import type { ObjectRef } from '../../shared/apiserver/meta/object-ref.ts';
import { capturedFields, hashValues, rebuild, withValueAt } from '../../shared/drift/owned-values.ts';
import type { Baseline, Departure, Tracking } from '../../shared/drift/tracking.ts';
import { isKnownCopy, quotingAcross } from '../../shared/release/secret/copies.ts';
import { digestSecret, type Mac } from '../../shared/release/secret/digest.ts';
import { equal, isObject, type Json, type JsonObject, objectIn } from '../../shared/value/json.ts';
import { textToBase64 } from '../../shared/value/text/base64.ts';
import type { Env } from '../platform/env.ts';
import { secretMac } from './digests.ts';

interface StoredSecret {
  readonly object?: JsonObject;
  readonly tracking?: Tracking;
}

type Digest = (value: Json, path: Path) => Promise<Json>;

/** What stands around a value in a URL, a command line or JSON. */
const WORD = /[^\s"',;:@&?=]{16,}={0,2}/g;
const MOST_WORDS_TRIED = 100;

/** A Secret and its baselines from earlier storage or an export, with digests wherever a sync would leave them today. */
export async function withDigests(env: Env, ref: ObjectRef, { object, tracking }: StoredSecret): Promise<StoredSecret> {
  const mac = await secretMac(env, ref);
  const versions = [object, ...(tracking?.baselines ?? []).map(({ values }) => rebuild(values))].filter(isObject);
  const quoting = quotingAcross([...versions, await quotedValues(versions, mac)]);
  const digest: Digest = (value, path) => {
    const keys = path.map((step) => fieldName(step) ?? step);
    return digestSecret(value, mac, keys, quoting);
  };
  const baselines = await Promise.all((tracking?.baselines ?? []).map((each) => digestBaseline(each, digest)));
  return {
    object: object && ((await digest(object, [])) as JsonObject),
    tracking: tracking && { ...tracking, baselines },
  };
}

/** Only the digests of the values are at hand, so this tries which words of the annotations have one of those. */
async function quotedValues(versions: readonly JsonObject[], mac: Mac): Promise<JsonObject> {
  const digests = new Set(versions.flatMap((version) => Object.values(objectIn(version, 'data') ?? {})));
  const words = versions
    .flatMap((version) => Object.entries(objectIn(version, 'metadata', 'annotations') ?? {}))
    .flatMap(([name, text]) => (typeof text !== 'string' || isKnownCopy(name, text) ? [] : text))
    .flatMap((text) => [text, ...(text.match(WORD) ?? [])]);
  const data: JsonObject = {};
  for (const word of [...new Set(words)].slice(0, MOST_WORDS_TRIED)) {
    for (const value of [word, textToBase64(word), textToBase64(`${word}\n`)])
      if (digests.has(await digestSecret(value, mac, ['data', 'key']))) data[value] = value;
  }
  return { data };
}

async function digestBaseline(baseline: Baseline, digest: Digest): Promise<Baseline> {
  let { values } = baseline;
  for (const { path, value } of capturedFields(values, () => true))
    values = withValueAt(values, path, await digest(value, path));
  const departures: Departure[] = [];
  for (const departure of baseline.departures) {
    const expected = await digest(departure.expected, departure.path);
    const live = departure.live === undefined ? undefined : await digest(departure.live, departure.path);
    // A value and its own digest were taken for drift.
    if (!equal(expected, live)) departures.push({ ...departure, expected, live });
  }
  return { ...baseline, values, departures, hash: equal(values, baseline.values) ? baseline.hash : hashValues(values) };
}
