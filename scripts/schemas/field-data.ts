import { type FieldData, innermost } from '../../shared/apiserver/schema/type-data.ts';
import { equal } from '../../shared/value/json.ts';
import { type Observations, SAMPLE_QUANTITY, unwrap, ZEROS } from './probe.ts';

function isStruct(type: string): boolean {
  return type === innermost(type) && type.includes('.');
}

/** OpenAPI gives a zero default to each plain field that Go always writes, and to a few that it does not. */
function isAlwaysWritten({ type, default: declared }: FieldData, { unset }: Observations): boolean {
  if (unset.includes(null)) return true;
  if (isStruct(type)) return equal(declared, {});
  if (!(type in ZEROS) || unset.includes(undefined)) return false;
  return declared === ZEROS[type] || (['quantity', 'intOrString'].includes(type) && unset.includes(ZEROS[type]));
}

function isPointer({ type, default: declared }: FieldData, seen: Observations, always: boolean): boolean {
  if (isStruct(type)) return !equal(declared, {});
  if (!(type in ZEROS)) return false;
  return always ? seen.unset.includes(null) : seen.zero.includes(ZEROS[type]);
}

function roundsQuantities(type: string, { sample }: Observations): boolean {
  const kept = sample.map((value) => unwrap(type, value)).filter((value) => value !== undefined);
  return type === '{}quantity' && kept.length > 0 && !kept.includes(SAMPLE_QUANTITY);
}

/** Joins what OpenAPI declares of a field with what the probes showed. */
export function fieldData(declared: FieldData, seen: Observations, isListKey: boolean): FieldData {
  const always = isAlwaysWritten(declared, seen);
  const pointer = isPointer(declared, seen, always);
  const [first] = seen.unset;
  const isZero = first === null || (always && (isStruct(declared.type) || first === ZEROS[declared.type]));
  // A time that the server fills in is the time of the request.
  const isFixed = declared.type !== 'time' && seen.unset.every((value) => equal(value, first));
  const type = roundsQuantities(declared.type, seen) ? '{}milliQuantity' : declared.type;
  return {
    ...declared,
    type: pointer ? `*${type}` : type,
    default: isListKey ? declared.default : undefined,
    always: always || undefined,
    fill: isFixed && !isZero ? first : undefined,
  };
}
