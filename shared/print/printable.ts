/** Controls, invisible and bidirectional formatting, line separators, and halves of a surrogate pair. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
/** A CI runner obeys `::name::` at the start of a line, and `##[name]` or `##vso[name]` anywhere in it. */
const RUNNER_COMMAND = /::(?<=^[^\S\n]*::)|##(?:vso)?\[/gm;

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/**
 * Outside text as one line that neither a terminal nor a CI runner acts on.
 * The escapes are JSON's, so a line of JSON keeps its meaning.
 */
export function printable(text: string): string {
  return withoutCommands(spelledOut(text));
}

/** Outside text for a web page, where only what would be invisible or would reorder the text needs spelling out. */
export function visible(text: string): string {
  return spelledOut(text, '\t');
}

/** `printable` for text whose line breaks are meant, such as an error message, YAML or JSON. */
export function printableLines(text: string): string {
  return withoutCommands(spelledOut(text, '\n'));
}

function spelledOut(text: string, kept?: string): string {
  return text.replace(UNPRINTABLE, (found) =>
    found === kept ? found : (SHORT_ESCAPES[found] ?? unicodeEscape(found)),
  );
}

function withoutCommands(text: string): string {
  return text.replace(RUNNER_COMMAND, (found) => found.slice(0, -1) + unicodeEscape(found.slice(-1)));
}

function unicodeEscape(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}
