import fc from 'fast-check';

/** JSON whose keys and texts come mostly from `words`, so that a fuzzer gets past a parser's first check. */
export function jsonFrom(words: string[]): fc.Arbitrary<any> {
  const word = fc.oneof({ arbitrary: fc.constantFrom('__proto__', 'constructor', ...words), weight: 9 }, fc.string());
  return fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      word,
      fc.constantFrom(null, true, 0, -1, 1.5, 2n ** 62n),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.array(fc.tuple(word, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
    ),
  })).value;
}

/** Passes if `run` returns or throws an `expected`. Returns whether it returned. */
export function survives(run: () => unknown, expected: abstract new (...args: any[]) => Error) {
  try {
    run();
    return true;
  } catch (error) {
    if (error instanceof expected) return false;
    throw error;
  }
}

/** Freezing makes any change to an argument throw. */
export function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
