import type { Schema } from './schema.ts';
import type { JsonObject } from '../../value/json.ts';
import type { FieldError } from '../meta/status.ts';

/** One kind in one API version: what discovery says of it, and how the server treats it. */
export interface ResourceType {
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
  readonly scale?: ScaleFields;
  readonly schema: Schema;
  readonly rules: KindRules;
  /** The minor version of its server. It may be left out from 1.33 on. */
  readonly minor?: number;
  /** The CustomResourceDefinition of a custom kind. */
  readonly definition?: JsonObject;
  /** Set where the CRD's conversion webhook is asked. It may throw NotReady, or CannotTell. */
  readonly convert?: (object: JsonObject, apiVersion: string) => JsonObject;
  /** Set for every other kind. */
  readonly builtIn?: BuiltIn;
}

/** How a kind without a CRD stands to its server, which may know more of it than the engine does. */
export interface BuiltIn {
  /** The kind in each version that the server has. */
  readonly versions: () => readonly ResourceType[];
  /** Turns an object of one other API version into this one, without defaults. */
  readonly converter?: { readonly from: string; readonly convert: (object: JsonObject) => JsonObject };
  /** Whether only the server knows the kind, so that its defaults and rules are not known. */
  readonly isUnknown: boolean;
  /** Whether the server may have fields that `schema` lacks: it is newer than the engine, and its OpenAPI is not at hand. */
  readonly mayLackFields: boolean;
  /** The paths of the object's fields that merge as the server says, but whose rules and feature gates are not known. */
  unknownFields(object: JsonObject): string[];
  /** The type with any undeclared field that a live object holds, and without what it shows a newer server to leave out. */
  holding(live: JsonObject): ResourceType;
}

/** Where the `scale` subresource finds its values, as keys from the object's root. */
export interface ScaleFields {
  readonly specReplicas: readonly string[];
  readonly statusReplicas: readonly string[];
  /** Holds a label selector, a map of labels, or a selector already written as text. */
  readonly selector?: readonly string[];
}

export type Endpoint = 'main' | 'status';

/** All that the server does to an object besides merging it, in the order of these methods. None changes its arguments. */
export interface KindRules {
  /** The object that a create starts from: zero values, and no defaults. */
  blank(): JsonObject;
  /**
   * The object as the server understands it: defaults filled in, unknown fields and omitted zero values dropped,
   * canonical spellings. Passes `metadata.managedFields` through. Throws an ApiError for a value of the wrong type.
   */
  decode(object: JsonObject, onUnknownField?: (path: string) => void): JsonObject;
  /** Stands in for `decode` in finding the fields that an update changes, where the server tells more values apart. */
  decodeInMemory?(object: JsonObject): JsonObject;
  /** Stands in for `decode` on the result of an apply, where the two differ. */
  decodeMerged?(object: JsonObject): JsonObject;
  /**
   * Default admission plug-ins and the kind's own preparation: what the endpoint may not write is restored from `old`,
   * `generation` is set or raised, allocated values are kept. `uid` and the other system metadata are already in place.
   * Throws an ApiError where admission refuses.
   */
  prepare(object: JsonObject, old: JsonObject | undefined, endpoint: Endpoint, undecoded?: JsonObject): JsonObject;
  validate(object: JsonObject, old: JsonObject | undefined, endpoint: Endpoint, undecoded?: JsonObject): FieldError[];
  /** The object as it reads back from storage, where an empty list turns into null, for one. */
  persist(object: JsonObject): JsonObject;
  /** The subtrees that writes to each endpoint never own, as keys from the object's root. */
  readonly unowned: Readonly<Record<Endpoint, readonly (readonly string[])[]>>;
  /** Whether a replace creates a missing object, and whether it is refused without a resourceVersion. */
  readonly createsOnReplace?: boolean;
  readonly replaceNeedsVersion?: boolean;
  /** Finalizers that a delete adds, such as a Job's `orphan`. */
  readonly finalizersOnDelete?: readonly string[];
  /** Whether a delete answers with the object rather than a Status. */
  readonly deleteReturnsObject?: boolean;
}
