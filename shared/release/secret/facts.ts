import { stringifyJson, tryParseJson } from '../../value/json-text.ts';
import { isEmpty, type JsonObject, objectIn, stringIn, withIn } from '../../value/json.ts';

/** What a Secret says that is no secret. `sync` adds it to the mirror's copy, and the cluster does not have it. */
const FACTS = ['metadata', 'annotations', 'fieldgate/facts'];

export function withFacts(secret: JsonObject, facts: JsonObject): JsonObject {
  return withIn(secret, FACTS, stringifyJson(facts));
}

export function withoutFacts(object: JsonObject): JsonObject {
  const rest = withIn(object, FACTS, undefined);
  const isBare = rest !== object && isEmpty(objectIn(rest, 'metadata', 'annotations') ?? {});
  return isBare ? withIn(rest, ['metadata', 'annotations'], undefined) : rest;
}

/** Empty if no sync has given any. */
export function factsOf(secret: JsonObject): JsonObject {
  return objectIn(tryParseJson(stringIn(secret, ...FACTS) ?? '{}')) ?? {};
}
