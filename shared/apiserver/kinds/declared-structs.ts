import { type FieldData, factsOf, innermost, type StructData } from '../schema/type-data.ts';
import { equal, isObject } from '../../value/json.ts';

const ZEROS = ['', 0, false];

/** A struct with the fields and list types that the cluster declares, and with what is `known` of each of those fields. */
export function asDeclared(declared: StructData, known: StructData | undefined): StructData {
  const fields = Object.entries(declared.fields).map(([key, field]) => {
    const theirs = factsOf(field);
    const ours = known && Object.hasOwn(known.fields, key) ? known.fields[key] : undefined;
    const { type, always, fill } = factsOf(ours ?? '');
    return [key, declaredSpelling(type) === theirs.type ? { always, fill, ...theirs, type } : guessed(theirs)] as const;
  });
  return { ...declared, fields: Object.fromEntries(fields) };
}

/** OpenAPI shows neither pointers nor rounding. */
function declaredSpelling(type: string): string {
  return type.replace(/^\*/, '').replace('milliQuantity', 'quantity');
}

/** OpenAPI gives a zero default to a field that Go always writes. By Kubernetes' conventions any other is a pointer. */
function guessed(field: FieldData): FieldData {
  const { type, default: given } = field;
  const always = equal(given, {}) || ZEROS.some((zero) => zero === given);
  const isPointer = !always && type === innermost(type) && type !== 'time';
  return {
    ...field,
    type: isPointer ? `*${type}` : type,
    always: always || undefined,
    fill: always || isObject(given) ? undefined : given,
    unknown: true,
  };
}
