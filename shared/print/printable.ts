/** Controls, invisible and bidirectional formatting, line separators, and halves of a surrogate pair. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
/** A CI runner obeys `::name::` at the start of a line, and `##[name]` or `##vso[name]` anywhere in it. */
const RUNNER_COMMAND = /::(?<=^[^\S\n]*::)|##(?:vso)?\[/gm;
/** A search for these is many times quicker than one by Unicode's classes. */
const BEYOND_ASCII = { inLine: /[^ -~]+/g, inLines: /[^\n -~]+/g };

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/**
 * Outside text as one line that neither a terminal nor a CI runner acts on.
 * The escapes are JSON's, so a line of JSON keeps its meaning.
 */
export function printable(text: string): string {
  return escaped(text, BEYOND_ASCII.inLine);
}

function escaped(text: string, unusual: RegExp): string {
  // A report may be many megabytes long, and is copied only if something in it must change.
  const isPrintable = text.match(unusual)?.every((run) => run.search(UNPRINTABLE) < 0) ?? true;
  const escapeRun = (run: string): string =>
    run.replace(UNPRINTABLE, (found) => SHORT_ESCAPES[found] ?? unicodeEscape(found));
  const shown = isPrintable ? text : text.replace(unusual, escapeRun);
  return shown.replace(RUNNER_COMMAND, (found) => found.slice(0, -1) + unicodeEscape(found.slice(-1)));
}

/** Outside text for a web page, where only what would be invisible or would reorder the text needs spelling out. */
export function visible(text: string): string {
  return text.replace(UNPRINTABLE, (found) =>
    found === '\t' ? found : (SHORT_ESCAPES[found] ?? unicodeEscape(found)),
  );
}

/** `printable` for text whose line breaks are meant, such as an error message, YAML or JSON. */
export function printableLines(text: string): string {
  return escaped(text, BEYOND_ASCII.inLines);
}

function unicodeEscape(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}
