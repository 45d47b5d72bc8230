// A chart can print whatever it is given, in any encoding. So it never gets a Secret's value, only a stand-in that is
// made from the value's place. A second render gets other stand-ins, and what differs came from a Secret.
import { refOf, sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { isNumber, isObject, type Json, type JsonObject, objectIn, objectsIn, stringIn } from '../../value/json.ts';
import { base64ToText } from '../../value/text/base64.ts';
import { sha256 } from '../../value/text/sha256.ts';

export type Round = 'first' | 'second';

/** A shorter text is a part of too many others to be sought in them. */
const SHORTEST_SOUGHT = 4;

/** The two rounds differ in their start, their end and their length, so that a part of one differs too. */
export function standIn(place: string, round: Round): string {
  const hash = sha256(`${round} ${place}`);
  return round === 'first' ? `withheld${hash.slice(0, 16)}` : `other${hash.slice(0, 26)}z`;
}

/**
 * The values in a decoded record, which an upgrade may reuse. One is kept if it is in none of the release's Secrets,
 * and its other objects or its templates show it anyway.
 */
export function reusableValues(
  release: JsonObject,
  objects: readonly JsonObject[],
): Record<Round, JsonObject> & { readonly withheld: readonly string[] } {
  const isSecret = (object: JsonObject): boolean => sameKind(refOf(object), SECRET);
  const secrets = objects
    .filter(isSecret)
    .flatMap(({ data, stringData }) => [
      ...textsIn(data).map((text) => base64ToText(text) ?? ''),
      ...textsIn(stringData),
    ]);
  const shown = objects.filter((object) => !isSecret(object)).flatMap(textsIn);
  const templates = templatesIn(release);
  const isOpen = (text: string): boolean => {
    const isShort = text.length < SHORTEST_SOUGHT;
    if (secrets.some((secret) => (isShort ? secret === text : secret.includes(text)))) return false;
    return isShort || shown.some((each) => each.includes(text)) || templates.some((each) => each.includes(`"${text}"`));
  };

  const withheld = new Set<string>();
  const replaced = (value: Json, place: string, round: Round): Json => {
    if (Array.isArray(value)) return value.map((item, index) => replaced(item, `${place}[${index}]`, round));
    if (isObject(value)) return members(value, `${place}.`, round);
    if (value === null || typeof value === 'boolean' || isOpen(String(value))) return value;
    withheld.add(place);
    if (isNumber(value)) return round === 'first' ? 1234 : 56789;
    return standIn(place, round);
  };
  const members = (map: JsonObject, prefix: string, round: Round): JsonObject =>
    Object.fromEntries(Object.entries(map).map(([key, member]) => [key, replaced(member, prefix + key, round)]));
  const values = objectIn(release, 'config') ?? {};
  return { first: members(values, '', 'first'), second: members(values, '', 'second'), withheld: [...withheld] };
}

/** Whether the chart in a decoded record may have asked for a Secret. */
export function looksUpSecrets(release: JsonObject | undefined): boolean {
  return templatesIn(release).some((text) => /\blookup\s+"v1"\s+"Secret"/.test(text));
}

function templatesIn(release: JsonObject | undefined): string[] {
  return objectsIn(release, 'chart', 'templates').map((file) => base64ToText(stringIn(file, 'data') ?? '') ?? '');
}

function textsIn(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(textsIn) : [String(value)];
}
