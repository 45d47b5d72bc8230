import type { FieldSet } from '../apiserver/fields/field-set.ts';
import { fieldName, type Path, type Step } from '../apiserver/fields/path.ts';

/** A document's field as a JSON Pointer. Lists are whole fields, so every step is a map key. */
export function pointerOf(path: Path): string {
  return path.map(spell).join('');
}

/** The length of all the pointers to a set's leaves, found without spelling them. */
export function pointersLength(fields: FieldSet, above = 0): number {
  let length = fields.children.size === 0 ? above : 0;
  for (const [step, below] of fields.children) length += pointersLength(below, above + spell(step).length);
  return length;
}

function spell(step: Step): string {
  return `/${(fieldName(step) ?? step).replaceAll('~', '~0').replaceAll('/', '~1')}`;
}
