// The way into CEL. The rest of this folder, and its libraries, are loaded only when an expression is met.
import type { ResourceType } from '../schema/resource-type.ts';
import { type Json, type JsonObject } from '../../value/json.ts';
import { OnDemand } from '../../value/on-demand.ts';

export const CEL = new OnDemand(() => import('./engine.ts'));

/** Stands in an expression's input for a value that only the server knows. An answer that rests on it is undecided. */
export const HIDDEN: JsonObject = Object.freeze({});

export const RULES = 'x-kubernetes-validations';

const ruled = new WeakMap<object, boolean>();

/** Whether a schema, or a whole CRD, has a rule anywhere in it. */
export function hasRules(node: Json | undefined): boolean {
  if (typeof node !== 'object' || node === null) return false;
  const known = ruled.get(node) ?? holdsRules(node);
  ruled.set(node, known);
  return known;
}

function holdsRules(node: Json | undefined): boolean {
  if (typeof node !== 'object' || node === null) return false;
  if (Array.isArray(node)) return node.some(holdsRules);
  for (const key in node) if ((key === RULES && Array.isArray(node[key])) || holdsRules(node[key])) return true;
  return false;
}

export function isRuled({ definition }: ResourceType): boolean {
  return hasRules(definition?.spec);
}
