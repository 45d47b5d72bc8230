import type { FieldSet } from '../fields/field-set.ts';
import type { Schema } from '../schema/schema.ts';
import type { JsonObject } from '../../value/json.ts';
import type { Owner } from './owner.ts';

/** How one endpoint of one API version merges. */
export interface Model {
  readonly apiVersion: string;
  readonly schema: Schema;
  /** Subtrees that writes here neither own nor conflict on. */
  readonly unowned: FieldSet;
  /** False before 1.33, where one null among an apply's annotations hides them all from its last-applied record. */
  readonly readsNullAnnotations?: boolean;
  /** Turns an object of the kind's other API version into this one. Left out where the versions have the same fields. */
  readonly convert?: (object: JsonObject) => JsonObject;
  /**
   * The model in which to judge an owner who wrote in another API version, or undefined if the server forgets that
   * owner. `objects` are those that the server would have to convert. Throws if it could not.
   */
  modelOf(owner: Owner, objects: readonly JsonObject[]): Model | undefined;
}

/** An object and who owns its fields. The object carries no managedFields of its own. */
export interface Owned {
  readonly object: JsonObject;
  readonly owners: readonly Owner[];
}

/** The object as owners who wrote in the model's version see it. */
export function seenIn({ apiVersion, convert }: Model, object: JsonObject): JsonObject {
  return convert && object.apiVersion !== apiVersion ? convert(object) : object;
}

export function modelFor(model: Model, owner: Owner, ...objects: JsonObject[]): Model | undefined {
  return owner.apiVersion === model.apiVersion ? model : model.modelOf(owner, objects);
}
