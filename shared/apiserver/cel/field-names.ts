const KEYWORDS =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const WORDS: Readonly<Record<string, string>> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };

/** The names under which a rule reads a property. */
export function escaped(property: string): string[] {
  if (KEYWORDS.test(property)) return [`__${property}__`, property];
  return [property.replace(/__|[-./]/g, (sign) => `__${WORDS[sign]}__`)];
}
