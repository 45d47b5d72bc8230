import { CRD, kindKey, refOf, sameKind } from '../../shared/apiserver/meta/object-ref.ts';
import { tooLarge } from '../../shared/apiserver/meta/status.ts';
import { track } from '../../shared/drift/baseline.ts';
import { indexOf } from '../../shared/drift/drift-index.ts';
import { fitTracking } from '../../shared/drift/fit-tracking.ts';
import { type StoredTracking, unpack } from '../../shared/drift/packed-tracking.ts';
import type { Observation, Tracking } from '../../shared/drift/tracking.ts';
import { LIMITS } from '../../shared/limits.ts';
import { customKindOf, withoutSchemas } from '../../shared/apiserver/custom/definition.ts';
import { type Json, type JsonObject, stringIn, withIn } from '../../shared/value/json.ts';
import { parseStored, stringifyJson } from '../../shared/value/json-text.ts';
import { byteLength } from '../../shared/value/text/byte-length.ts';
import { countJsonNodes, countNodes, pathCharacters } from '../../shared/value/size.ts';
import type { State, Version } from './records.ts';

/** A state, before the Resource has numbered it. */
export type Content = Omit<State, 'revision'>;

export function objectOf(state: { readonly object?: string } | undefined): JsonObject | undefined {
  return state?.object === undefined ? undefined : parseStored(state.object);
}

export function trackingOf(state: { readonly tracking?: string } | undefined): Tracking | undefined {
  return state?.tracking === undefined ? undefined : unpack(parseStored(state.tracking) as unknown as StoredTracking);
}

export function versionOf(object: JsonObject): Version {
  return {
    apiVersion: stringIn(object, 'apiVersion') ?? '',
    uid: stringIn(object, 'metadata', 'uid'),
    resourceVersion: stringIn(object, 'metadata', 'resourceVersion'),
    createdAt: stringIn(object, 'metadata', 'creationTimestamp'),
  };
}

/** What follows from a write, or from a visit by sync, with baselines and history brought up to date. */
export function observed(state: State | undefined, version: Version, observation: Observation): Content {
  const { after } = observation;
  if (after) requireObjectShape(withIn(after, ['metadata', 'managedFields'], undefined), 'the object');
  const tracking = track(trackingOf(state), observation);
  return restorable(contentOf({ version, object: after, tracking, seenAt: observation.now }));
}

/** Throws a 413 for a state that the next write, or a restore of its export, would have no room for. */
export function restorable(content: Content): Content {
  const { object, tracking = '' } = content;
  if (object === undefined || object.length + tracking.length <= LIMITS.requestNodes) return content;
  const what = 'the object with the baselines of its managers';
  if (byteLength(object) + byteLength(tracking) > LIMITS.recordBytes)
    throw tooLarge(`${what} is larger than the limit of ${LIMITS.recordBytes} bytes`);
  if (countJsonNodes(object) + countJsonNodes(tracking) > LIMITS.requestNodes)
    throw tooLarge(`${what} has more than the limit of ${LIMITS.requestNodes} nodes`);
  return content;
}

export function contentOf(source: {
  version: Version;
  object?: JsonObject;
  tracking?: Tracking;
  seenAt: string;
}): Content {
  const { version, object, tracking, seenAt } = source;
  const definition = object && sameKind(refOf(object), CRD) ? object : undefined;
  const text = object && storedText(object);
  return {
    version,
    seenAt,
    object: text,
    tracking: tracking && fitTracking(tracking, LIMITS.recordBytes - byteLength(text ?? '')).text,
    index: tracking && stringifyJson(indexOf(tracking, object)),
    outline: definition && stringifyJson(outlineOf(definition)),
    defines: definition && kindKey(customKindOf(definition)),
  };
}

/** Throws a 413 for an object that has outgrown the store, as one can that many managers add to. */
export function storedText(object: JsonObject): string {
  const text = stringifyJson(object);
  if (exceedsBytes(text, LIMITS.storedBytes)) {
    throw tooLarge(`the object with its managedFields is larger than the limit of ${LIMITS.storedBytes} bytes`);
  }
  return text;
}

/** Throws a 413 for an object whose fields would take too much memory to track. */
export function requireObjectShape(object: Json, what: string): void {
  if (countNodes(object) > LIMITS.objectNodes)
    throw tooLarge(`${what} has more than the limit of ${LIMITS.objectNodes} nodes`);
  if (pathCharacters(object) > LIMITS.pathCharacters)
    throw tooLarge(`the paths in ${what} are longer than the limit of ${LIMITS.pathCharacters} characters in all`);
}

export function exceedsBytes(text: string, limit: number): boolean {
  return text.length * 3 > limit && byteLength(text) > limit;
}

/** All that discovery needs of a CRD. */
function outlineOf(definition: JsonObject): JsonObject {
  return withoutSchemas({ ...definition, metadata: { name: refOf(definition).name } });
}
