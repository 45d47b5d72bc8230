// The text `${DOMAIN}` is no host name, but the variable's value may be one. The server is sent a value that could be right.
import type { Path } from '../../apiserver/fields/path.ts';
import { schemaAt, withChanged } from '../../apiserver/merge/place.ts';
import { valueAt } from '../../apiserver/merge/select.ts';
import { sameKind, SECRET } from '../../apiserver/meta/object-ref.ts';
import { ApiError } from '../../apiserver/meta/status.ts';
import { memberSchema, type Schema, SCHEMALESS } from '../../apiserver/schema/schema.ts';
import { equal, isObject, type Json, type JsonObject, mapValues, scalarsIn } from '../../value/json.ts';
import { unlessThrown } from '../../value/unless-thrown.ts';
import type { Rehearsal } from './rehearsal.ts';

const EXPRESSION = /\$\{[^}]*\}/g;
/** The first fits most fields, and can be decoded as an amount. */
const TEXTS = ['1', 'a', 'a.example', '192.0.2.1', '192.0.2.0/24', '1h', '0 0 * * *', '/a'] as const;
const BASE64 = 'e30=';

/** The object to send, and where it holds a stand-in. A variable's own text stays wherever the server takes it. */
export function withStandIns({ type, desired, live, unknown }: Rehearsal): { object: JsonObject; paths: Path[] } {
  const { schema, rules } = type;
  const isEncoded = (path: Path): boolean => sameKind(type, SECRET) && path[0] === 'f:data' && path.length === 2;
  const paths = unknown.flatMap(({ path, isStable }) => {
    const value = valueAt(desired.object, path, schema);
    if (value === undefined || equal(value, valueAt(live, path, schema))) return [];
    // A Secret's text may be a digest by now.
    return (isStable && isEncoded(path)) || scalarsIn(value).some((text) => text.includes('${')) ? [path] : [];
  });
  const faultsIn = (object: JsonObject): number =>
    unlessThrown(ApiError, () => rules.validate(rules.decode(object), undefined, 'main').length) ?? Infinity;
  if (paths.length === 0 || faultsIn(desired.object) === 0) return { object: desired.object, paths: [] };

  const filledIn = (object: JsonObject, some: readonly Path[], text?: string): JsonObject =>
    withChanged(object, some, schema, (_, path) => {
      const written = valueAt(desired.object, path, schema) ?? null;
      if (text === undefined) return written;
      return isEncoded(path) ? BASE64 : substituted(written, schemaAt(schema, path), text);
    });
  let object = filledIn(desired.object, paths, TEXTS[0]);
  for (const path of paths) {
    let least = Infinity;
    for (const trial of [undefined, ...TEXTS].map((text) => filledIn(object, [path], text))) {
      const faults = faultsIn(trial);
      if (faults < least) [object, least] = [trial, faults];
      if (least === 0) break;
    }
  }
  return { object, paths };
}

function substituted(value: Json, { scalar, list, map }: Schema, text: string): Json {
  if (Array.isArray(value)) return value.map((item) => substituted(item, list?.items ?? SCHEMALESS, text));
  if (isObject(value))
    return mapValues(value, (member, key) => substituted(member, (map && memberSchema(map, key)) ?? SCHEMALESS, text));
  if (typeof value !== 'string' || !value.includes('${')) return value;
  return scalar === 'number' ? 1 : scalar === 'boolean' ? false : value.replace(EXPRESSION, text);
}
