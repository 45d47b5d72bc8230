import type { Path } from '../apiserver/fields/path.ts';
import { schemaAt } from '../apiserver/merge/place.ts';
import { valueAt } from '../apiserver/merge/select.ts';
import { sameKind, SECRET } from '../apiserver/meta/object-ref.ts';
import { ApiError } from '../apiserver/meta/status.ts';
import type { ResourceType } from '../apiserver/schema/resource-type.ts';
import { equal, isObject, type Json, type JsonObject, mapValues, objectIn } from '../value/json.ts';
import { textToBase64 } from '../value/text/base64.ts';
import { unlessThrown } from '../value/unless-thrown.ts';

/** What one version of a manifest asks for. */
export class DesiredState {
  #written: JsonObject | undefined;
  #canonical: JsonObject | null | undefined;

  constructor(
    private readonly type: ResourceType,
    /** As the deployer sends it. */
    readonly object: JsonObject,
  ) {}

  /** The fields that it sets, at the paths where the server stores them. */
  get written(): JsonObject {
    return (this.#written ??= withStringDataFolded(this.type, this.object));
  }

  /** With defaults and canonical spellings. Undefined if the server could not read it. */
  get canonical(): JsonObject | undefined {
    const { rules } = this.type;
    if (this.#canonical === undefined)
      this.#canonical = unlessThrown(ApiError, () => rules.persist(rules.decode(this.written))) ?? null;
    return this.#canonical ?? undefined;
  }

  /** The value as it is spelled in the manifest. */
  at(path: Path): Json | undefined {
    return valueAt(this.written, path, this.type.schema) ?? undefined;
  }

  sets(path: Path): boolean {
    return this.at(path) !== undefined;
  }

  /** The value that an object made from this manifest alone would have. */
  yields(path: Path): Json | undefined {
    return valueAt(this.canonical ?? this.written, path, this.type.schema) ?? undefined;
  }

  agreesWith(other: DesiredState, path: Path): boolean {
    const [ours, theirs] = [this.at(path), other.at(path)];
    if (equal(ours, theirs)) return true;
    if (ours === undefined || theirs === undefined) return false;
    // Most changes are to text that has only one spelling, and need no canonical form.
    if (ours && theirs && schemaAt(this.type.schema, path).scalar === 'string') return false;
    return equal(this.yields(path), other.yields(path));
  }
}

/** A Secret's `stringData` is only another way to write its `data`. */
export function withStringDataFolded(type: ResourceType, object: JsonObject): JsonObject {
  const { stringData, ...rest } = object;
  if (!isObject(stringData) || !sameKind(type, SECRET)) return object;
  const encoded = mapValues(stringData, (text) => (typeof text === 'string' ? textToBase64(text) : text));
  return { ...rest, data: { ...objectIn(object, 'data'), ...encoded } };
}
