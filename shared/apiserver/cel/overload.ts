import type { CelValue } from '@bufbuild/cel';

/** A function for some types of argument. It gives undefined for the others. A method's target comes first. */
export type Overload = (first: CelValue, second?: CelValue, third?: CelValue) => CelValue | undefined;

/** An overload for a first argument that is a string. */
export function onText(work: (text: string, second?: CelValue, third?: CelValue) => CelValue | undefined): Overload {
  return (first, second, third) => (typeof first === 'string' ? work(first, second, third) : undefined);
}

/** An overload for a first argument of an opaque type. */
export function on<T>(
  type: { is(value: CelValue): boolean; in(value: CelValue): T },
  work: (held: T, second?: CelValue) => CelValue | undefined,
): Overload {
  return (first, second) => (type.is(first) ? work(type.in(first), second) : undefined);
}
