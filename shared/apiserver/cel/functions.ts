// Finds the function for a call: one of Kubernetes', or else one of the library's.
import { celEnv, celType, type CelValue, isCelError, isCelList, objectType } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { keptIn } from '../../value/grouping.ts';
import { collectionFunctions } from './collection-functions.ts';
import { fail, Meter, undecided } from './meter.ts';
import { networkFunctions } from './network-functions.ts';
import { orderedFunctions } from './ordered-functions.ts';
import type { Overload } from './overload.ts';
import { textFunctions } from './text-functions.ts';
import { isMap, known, Opaque } from './values.ts';

const LIBRARY = celEnv({ funcs: strings }).funcs;
/** These take a time that does not grow with their arguments. */
const CONSTANT = new Set(['size', 'type', 'dyn']);

const isLess = (a: CelValue, b: CelValue): boolean => invoke('_<_', false, [a, b]) === true;

const add = (a: CelValue, b: CelValue): CelValue => invoke('_+_', false, [a, b]);
const type: Overload = (value) => {
  const name = Opaque.nameOf(value);
  return name === undefined ? undefined : objectType(name);
};

const OVERLOADS = new Map<string, Overload[]>();
for (const group of [collectionFunctions(isLess, add), textFunctions, orderedFunctions, networkFunctions, { type }])
  for (const [name, overload] of Object.entries(group)) keptIn(OVERLOADS, name, () => []).push(overload);

export function invoke(name: string, isMethod: boolean, args: CelValue[]): CelValue {
  const meter = Meter.active;
  for (const value of args) {
    known(value);
    if (typeof value !== 'string') continue;
    if (CONSTANT.has(name)) meter.work(value.length >> 4);
    else meter.cost(0, Math.floor(value.length / 10));
  }
  const overloads = OVERLOADS.get(name) ?? [];
  for (const overload of overloads) {
    const result = overload(...(args as [CelValue, CelValue, CelValue]));
    if (result !== undefined) return result;
  }
  const library = LIBRARY.find(name);
  if (!library && overloads.length === 0) return undecided(`it calls ${name}(), which is not implemented`);
  const result = isMethod ? library?.call(0, args[0], args.slice(1)) : library?.call(0, undefined, args);
  if (result === undefined)
    return fail(`no such overload: ${name}(${args.map((each) => celType(each).name).join(', ')})`);
  if (isCelError(result)) return fail(result.message);
  if (name !== 'dyn') meter.allocate(bytesOf(result));
  return result;
}

function bytesOf(value: CelValue): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return value.length;
  return isCelList(value) || isMap(value) ? 32 * value.size : 0;
}
