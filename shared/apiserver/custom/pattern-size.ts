/** A larger regular expression takes too much time and memory to compile. */
export const MOST_INSTRUCTIONS = 30_000;

/** Go refuses counted repeats that come to more, nested ones too. */
const MOST_REPEATS = 1000;

/** One piece of a regular expression, so that brackets within quotes and classes are not taken for groups. */
export const TOKEN =
  /\\Q(?<quoted>.*?)(?:\\E|$)|\\[pPx]\{[\w^]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]?|\(\?P?<\w+>|(?<flags>\(\?[\w-]*\))|\{(?<least>\d+),?(?<most>\d*)\}|./gs;

/** About how large a regular expression is once its counted repeats are written out. */
export function instructionsIn(pattern: string): number {
  if (pattern.length > MOST_INSTRUCTIONS) return pattern.length;
  const enclosing: number[] = [];
  let [size, last, written] = [0, 0, 0];
  for (const { 0: token, groups: { quoted, flags, least, most } = {} } of pattern.matchAll(TOKEN)) {
    if (flags || quoted === '') continue;
    if (least) {
      const times = Math.min(Number(most || least), MOST_REPEATS) || 1;
      [last, size] = [last * times, size + last * (times - 1)];
      continue;
    }
    written += quoted?.length ?? 1;
    if (token.startsWith('(')) {
      enclosing.push(size);
      size = 1;
    } else if (token === ')') [last, size] = [size, size + (enclosing.pop() ?? 0)];
    else [last, size] = [1, size + (quoted?.length ?? 1)];
  }
  return Math.min(
    enclosing.reduce((sum, each) => sum + each, size),
    written * MOST_REPEATS,
  );
}
