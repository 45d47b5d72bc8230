/** Keeps a pure function's last result, for work that several steps of one write ask for. Arguments are compared by identity. */
export function rememberingLast<A extends readonly unknown[], R>(
  compute: (...parameters: A) => R,
): (...parameters: A) => R {
  let last: { parameters: A; result: R } | undefined;
  return (...parameters) => {
    if (!last?.parameters.every((parameter, index) => parameter === parameters[index]))
      last = { parameters, result: compute(...parameters) };
    return last.result;
  };
}

const MOST_TEXTS = 2000;
const LONGEST_TEXT = 200;

/** Keeps a pure function's results for the first short texts that it meets, where the same few come again and again. */
export function rememberingCommon<R>(compute: (text: string) => R): (text: string) => R {
  const results = new Map<string, R>();
  return (text) => {
    const known = results.get(text);
    if (known !== undefined) return known;
    if (results.size >= MOST_TEXTS || text.length > LONGEST_TEXT) return compute(text);
    // A part of a longer text would keep all of that in memory.
    const copy = text.split('').join('');
    const result = compute(copy);
    results.set(copy, result);
    return result;
  };
}
