import { keptIn } from '../../value/grouping.ts';
import type { Json } from '../../value/json.ts';
import type { ResourceType } from '../schema/resource-type.ts';

export const RULES = 'x-kubernetes-validations';

const ruled = new WeakMap<object, boolean>();

/** Whether a schema, or a whole CRD, has a rule anywhere in it. */
export function hasRules(node: Json | undefined): boolean {
  return typeof node === 'object' && node !== null && keptIn(ruled, node, () => holdsRules(node));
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
