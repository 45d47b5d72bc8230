import type { Json, JsonObject } from '../../value/json.ts';
import type { FieldError } from './status.ts';

export type PatchType = 'merge' | 'json' | 'strategic';

export type Verb =
  | { readonly verb: 'apply'; readonly body: JsonObject; readonly force: boolean }
  | { readonly verb: 'create' | 'replace'; readonly body: JsonObject }
  | { readonly verb: 'patch'; readonly patchType: PatchType; readonly body: Json }
  | { readonly verb: 'delete' /** DeleteOptions. */; readonly body?: JsonObject };

/** One write to one object. It is plain data, so it can be sent to a Durable Object. */
export type WriteRequest = Verb & {
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  /** For a create, the body's name, or one that the caller has generated. */
  readonly name: string;
  readonly manager: string;
  readonly subresource?: 'status' | 'scale';
  /** What an unknown field does. The default is `Warn`. */
  readonly fieldValidation?: 'Ignore' | 'Warn' | 'Strict';
};

/** What the server would take from its clock and its storage. */
export interface Stamps {
  /** RFC 3339 in whole UTC seconds. */
  readonly now: string;
  /** For an object that the write creates. */
  readonly uid: string;
  /** For an object that the write changes. Left out, as for a dry run, the object keeps the version that it has. */
  readonly resourceVersion?: string;
}

/** What only a webhook is told of a write. The objects that admission judges carry no managedFields. */
export interface Sending {
  readonly request: Pick<WriteRequest, 'manager' | 'fieldValidation'>;
  readonly managedFields: () => Json | undefined;
  readonly live?: JsonObject;
}

/** The turns that authorization and admission get within a write. Each refuses by throwing an ApiError. */
export interface Admit {
  /** Before all else. */
  authorize?(request: Verb, exists: boolean): void;
  /** Before the kind prepares and validates the object. */
  mutate?(object: JsonObject, old: JsonObject | undefined, sending: Sending): JsonObject;
  /** Adds the errors of CEL expressions to those that the kind has found. */
  check?(object: JsonObject, old: JsonObject | undefined, found: readonly FieldError[]): readonly FieldError[];
  /** After that, as the last step before storage. */
  validate?(object: JsonObject, old: JsonObject | undefined, sending: Sending): void;
  /** Takes the place of those in a delete. */
  validateDeletion?(old: JsonObject): void;
}

/** What the server brings to a write. */
export interface WriteContext extends Stamps {
  readonly admit?: Admit;
}

export interface WriteResult {
  /** `unchanged` means that nothing need be stored. A delete that waits for finalizers is `updated`. */
  readonly outcome: 'created' | 'updated' | 'unchanged' | 'deleted';
  /** The object to store; after a delete, its last state. */
  readonly object: JsonObject;
  /** The body to answer with: the object in the requested version, its Scale, or a Status. */
  readonly response: JsonObject;
  readonly warnings: readonly string[];
}

export function timestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`;
}
